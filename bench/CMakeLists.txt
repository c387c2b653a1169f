foreach(name mlp read)
  add_executable(bench_${name} ${name}.cc)
  target_link_libraries(bench_${name} PRIVATE accrete_spec accrete_training accrete_warnings)
endforeach()
