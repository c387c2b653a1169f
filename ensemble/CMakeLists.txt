accrete_library(metrics
  SOURCES metrics/bootstrap.cc metrics/comparison.cc metrics/metrics.cc metrics/ranking.cc metrics/scorer.cc
          metrics/tuning.cc
  PUBLIC accrete_subnetworks
  PRIVATE accrete_spec TBB::tbb)
accrete_library(model
  SOURCES model/answers.cc
          model/featurizer.cc model/model.cc model/model_file.cc
          model/net_cut.cc
          model/responder.cc model/weights.cc
  PUBLIC accrete_subnetworks
  PRIVATE TBB::tbb)
accrete_library(onnx
  SOURCES onnx/columns.cc onnx/export.cc onnx/features.cc onnx/forest.cc onnx/graph.cc
          onnx/heads.cc onnx/intervals.cc onnx/net.cc
  PUBLIC accrete_model
  PRIVATE ${ONNX_PROTO_LIBRARY} nlohmann_json::nlohmann_json)
target_compile_definitions(accrete_onnx PRIVATE ONNX_ML)
accrete_library(mixing
  SOURCES mixing/base_rate.cc mixing/descent.cc mixing/evaluator.cc mixing/exact.cc
          mixing/held_out.cc mixing/inputs.cc mixing/judge.cc mixing/mix.cc mixing/mixture.cc
          mixing/quadratic.cc mixing/row_sample.cc mixing/weight_solver.cc
  PUBLIC accrete_subnetworks
  PRIVATE accrete_metrics accrete_model accrete_spec accrete_training Eigen3::Eigen TBB::tbb)
accrete_library(explain
  SOURCES explain/explain.cc explain/inputs.cc explain/split_logits.cc explain/tree_shap.cc
          explain/walks.cc
  PUBLIC accrete_model
  PRIVATE Eigen3::Eigen TBB::tbb)
accrete_library(review
  SOURCES review/curves.cc review/dependence.cc review/importance.cc review/probe.cc
          review/residuals.cc review/review.cc review/review_task.cc
  PUBLIC accrete_mixing accrete_model
  PRIVATE accrete_explain accrete_metrics TBB::tbb)
add_subdirectory(report)
accrete_library(search
  SOURCES generators/family.cc
          generators/cnn.cc
          generators/cnn_design.cc generators/forecast.cc generators/generator.cc
          generators/lanes.cc
          generators/portfolio.cc generators/recipes.cc generators/sizing.cc generators/variations.cc
          search/bounds.cc search/candidates.cc search/feasibility.cc search/pool.cc search/recipe.cc
          search/search.cc search/search_closing.cc search/search_mixing.cc search/search_model.cc
          search/search_record.cc
          search/search_replay.cc search/search_user_code.cc search/selection.cc
  PUBLIC accrete_training
  PRIVATE accrete_model accrete_spec)
