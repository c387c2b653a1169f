foreach(name forest latency mlp peak read)
  add_executable(bench_${name} ${name}.cc)
  target_link_libraries(bench_${name} PRIVATE accrete_model accrete_spec accrete_training
    accrete_warnings)
endforeach()
target_link_libraries(bench_forest PRIVATE PkgConfig::xgboost)
target_link_libraries(bench_latency PRIVATE TBB::tbb)
target_compile_options(bench_peak PRIVATE -O3 -march=native -ffp-contract=fast)
