find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

add_executable(accrete_tests
  base/archive_test.cc
  base/combiner_test.cc
  base/files_test.cc
  client/log_folder_test.cc
  client/timeline_test.cc
  end_to_end/cluster_test.cc
  end_to_end/examples_test.cc
  end_to_end/explain_test.cc
  end_to_end/fit_test.cc
  end_to_end/inputs_test.cc
  end_to_end/monthly_test.cc
  end_to_end/placement_test.cc
  end_to_end/program.cc
  end_to_end/recovery_test.cc
  end_to_end/serve_test.cc
  end_to_end/soak_test.cc
  end_to_end/transfer_test.cc
  ensemble/adanet_faults_test.cc
  ensemble/adanet_values_test.cc
  ensemble/cnn_test.cc
  ensemble/comparison_test.cc
  ensemble/constraints_test.cc
  ensemble/decisions_test.cc
  ensemble/explain_test.cc
  ensemble/honesty_test.cc
  ensemble/metrics_test.cc
  ensemble/mixing_test.cc
  ensemble/model_test.cc
  ensemble/options_test.cc
  ensemble/rare_events_test.cc
  ensemble/report_test.cc
  ensemble/review_test.cc
  ensemble/search_test.cc
  ensemble/unlabelled_test.cc
  ensemble/whole_job_test.cc
  fuzz/mutation_test.cc
  fuzz/targets.cc
  proto/spec_test.cc
  server/access_test.cc
  server/activity_test.cc
  server/actors.cc
  server/coordinator_test.cc
  server/dealing_test.cc
  server/job_desk_test.cc
  server/parameters_test.cc
  server/placement_test.cc
  server/services_test.cc
  server/simulated_disk.cc
  server/simulated_vfs.cc
  server/simulated_world.cc
  server/simulation_test.cc
  server/storage_faults_test.cc
  subnetworks/checkpoint_test.cc
  subnetworks/convolution_test.cc
  subnetworks/gradients_test.cc
  subnetworks/net_training_test.cc
  subnetworks/trees_test.cc
  support/files.cc
  support/tables.cc
  table/cells_test.cc
  table/drift_test.cc
  table/encode_test.cc
  table/heads_test.cc
  table/processors_test.cc
  table/read_test.cc
  table/schema_test.cc
  table/split_test.cc
  table/tensors_test.cc
  worker/resources_test.cc
  worker/worker_test.cc)
target_link_libraries(accrete_tests PRIVATE accrete_client accrete_inference_messages
  accrete_explain accrete_metrics accrete_mixing accrete_report accrete_review
  accrete_server accrete_slot_messages accrete_spec accrete_worker Eigen3::Eigen ICU::uc TBB::tbb ZLIB::ZLIB
  accrete_tensorboard accrete_trace
  nlohmann_json::nlohmann_json PkgConfig::httplib PkgConfig::turbojpeg PkgConfig::zip PNG::PNG
  SQLite::SQLite3 zstd::libzstd_shared)
target_compile_definitions(accrete_tests PRIVATE
  ACCRETE_PROGRAM="$<TARGET_FILE:accrete>" ACCRETE_SOURCES="${PROJECT_SOURCE_DIR}")
add_dependencies(accrete_tests accrete)

# It replaces the allocator, so it is a program of its own.
add_executable(accrete_allocation_tests subnetworks/allocation_test.cc)
target_link_libraries(accrete_allocation_tests PRIVATE accrete_training)

# Needs Clang, and is built by scripts/fuzz.
add_executable(accrete_fuzz fuzz/main.cc fuzz/targets.cc)
target_link_libraries(accrete_fuzz PRIVATE accrete_model accrete_spec -fsanitize=fuzzer)

add_custom_target(tests)
add_dependencies(tests spec_reference)
# If this fails, run scripts/spec-reference.
add_test(NAME Docs.SpecReferenceIsCurrent
  COMMAND diff -u ${PROJECT_SOURCE_DIR}/docs/spec.md ${PROJECT_BINARY_DIR}/spec.md)

# Runs the matching tests with a CPU feature hidden from glibc, which then loads lesser kernels.
function(_accrete_rerun_without target prefix feature filter)
  gtest_discover_tests(${target} TEST_PREFIX ${prefix}/ TEST_FILTER ${filter} NO_PRETTY_VALUES
    DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 300 ENVIRONMENT GLIBC_TUNABLES=glibc.cpu.hwcaps=-${feature})
endfunction()

foreach(target accrete_tests accrete_allocation_tests)
  target_link_libraries(${target} PRIVATE GTest::gmock_main accrete_warnings)
  target_compile_options(${target} PRIVATE -O0)  # Their own code is quicker to run than to optimise.
  add_dependencies(tests ${target})
  gtest_discover_tests(${target} NO_PRETTY_VALUES DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 300)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    # Those left out are slow, and about processes and storage, which no kernel changes.
    _accrete_rerun_without(${target} baseline AVX2
      *-Access*:ServerTest*:ServeTest*:Simulation*:RecoveryTest*:SoakTest*:Placement*/*:PlacementLoss*)
    _accrete_rerun_without(${target} avx2 AVX512F *Gradient*:*Net*:*Forest*:Kernels*)
  endif()
endforeach()
