accrete_library(metrics
  SOURCES metrics/metrics.cc
  PUBLIC accrete_subnetworks)
accrete_library(model
  SOURCES model/model.cc model/model_file.cc
  PUBLIC accrete_subnetworks
  PRIVATE TBB::tbb)
accrete_library(mixing
  SOURCES mixing/ensembler.cc mixing/held_out.cc mixing/mix.cc mixing/quadratic.cc
          mixing/weight_solver.cc
  PUBLIC accrete_subnetworks
  PRIVATE accrete_metrics Eigen3::Eigen TBB::tbb)
accrete_library(search
  SOURCES generators/family.cc generators/forecast.cc generators/generator.cc
          generators/portfolio.cc generators/recipes.cc generators/sizing.cc generators/variations.cc
          search/bounds.cc search/pool.cc search/search.cc search/search_mixing.cc search/search_model.cc
          search/search_record.cc search/strategies.cc
  PUBLIC accrete_training
  PRIVATE accrete_model accrete_spec)
