accrete_library(client
  SOURCES cpp/client.cc
  PUBLIC accrete_rpc accrete_table)
accrete_library(cli
  SOURCES cli/connect.cc cli/daemons.cc cli/describe.cc cli/describe_cluster.cc
          cli/describe_goal.cc cli/describe_recipe.cc cli/evaluate.cc cli/fit.cc cli/fit_state.cc
          cli/held_out_file.cc cli/interrupt.cc cli/job_commands.cc cli/like.cc cli/local_servers.cc
          cli/model_commands.cc cli/new_rows.cc cli/predictions.cc cli/progress.cc
          cli/python_commands.cc cli/relay.cc cli/run.cc
          cli/scorecard.cc cli/search_request.cc cli/search_spec.cc cli/serve.cc cli/terminal.cc
          cli/token_commands.cc cli/usage.cc cli/usage_cluster.cc
  PUBLIC accrete_client accrete_model
  PRIVATE accrete_metrics accrete_mixing accrete_onnx accrete_search accrete_server accrete_spec
          accrete_worker accrete_inference CLI11::CLI11 TBB::tbb nlohmann_json::nlohmann_json)
target_compile_definitions(accrete_cli PRIVATE ACCRETE_VERSION="${PROJECT_VERSION}")

add_executable(accrete cli/main.cc)
target_link_libraries(accrete PRIVATE accrete_cli accrete_warnings)
