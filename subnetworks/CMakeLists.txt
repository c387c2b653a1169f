# Inline functions of several Eigen builds would merge in one binary and crash an older CPU. So
# each instruction set gets a shared library of the same name, and glibc loads the best one.
function(accrete_kernels target folder)
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/backends/exports.map)
  add_library(${target} SHARED backends/dense.cc
          backends/channel_norm.cc
          backends/convolution.cc backends/elementwise.cc
          backends/grids.cc backends/norms.cc
    backends/trees.cc backends/updates.cc)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  target_link_libraries(${target} PRIVATE Eigen3::Eigen accrete_warnings)
  # GCC 12 takes AVX-512's deliberately undefined lanes for mistakes.
  target_compile_options(${target} PRIVATE -O3 -fno-math-errno -fno-trapping-math -ffp-contract=fast
    -Wno-maybe-uninitialized -Wno-uninitialized -Wno-ignored-attributes ${ARGN})
  target_link_options(${target} PRIVATE LINKER:--version-script=${exports})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME accrete_kernels LINK_DEPENDS ${exports}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
endfunction()

accrete_kernels(accrete_kernels lib)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set(levels x86-64-v3 x86-64-v4)
  set(ACCRETE_KERNEL_LEVELS ${levels} PARENT_SCOPE)
  foreach(level ${levels})
    accrete_kernels(kernels_${level} lib/glibc-hwcaps/${level} -march=${level})
    set_target_properties(kernels_${level} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
    add_dependencies(accrete_kernels kernels_${level})
  endforeach()
  target_compile_options(kernels_x86-64-v4 PRIVATE -mprefer-vector-width=512)
endif()

accrete_library(subnetworks
  SOURCES fold_model.cc forest/forest.cc heads/decision.cc heads/head.cc heads/link.cc
          heads/separable.cc heads/tensor_heads.cc
          net/causality.cc net/graph_measure.cc net/grid_layers.cc net/layers.cc net/norm_layers.cc
          net/plan.cc net/sound_net.cc predictor.cc
  PUBLIC accrete_table accrete_kernels
  PRIVATE TBB::tbb)
accrete_library(training
  SOURCES training/boosted_trees.cc training/booster.cc training/boosting_task.cc
          training/checkpoint.cc
          training/convolutions.cc training/described_net.cc training/estimates.cc
          training/extra_trees.cc training/forest_builder.cc training/frozen_layers.cc
          training/given_predictions.cc
          training/graph_parts.cc training/held_out_judge.cc training/journal.cc
          training/mlp.cc
          training/net_feed.cc
          training/net_outline.cc training/net_run.cc training/net_trainer.cc training/optimizer.cc
          training/pilot.cc training/random_tree.cc training/replica_trainer.cc
          training/step_timer.cc training/trainer.cc training/tree_features.cc
          training/varied_featurizer.cc
  PUBLIC accrete_subnetworks
  PRIVATE accrete_spec PkgConfig::xgboost nlohmann_json::nlohmann_json)
