accrete_library(client
  SOURCES cpp/client.cc
  PUBLIC accrete_rpc accrete_table)

# TensorBoard's events have a package of their own, so they are not among accrete's messages.
set(generated ${PROJECT_BINARY_DIR}/generated)
set(events ${generated}/tensorboard/event.pb)
add_custom_command(OUTPUT ${events}.cc ${events}.h
  COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR} --cpp_out ${generated}
          tensorboard/event.proto
  DEPENDS tensorboard/event.proto)
add_library(accrete_event_messages STATIC ${events}.cc)
target_include_directories(accrete_event_messages SYSTEM PUBLIC ${generated})
target_link_libraries(accrete_event_messages PUBLIC protobuf::libprotobuf)

accrete_library(tensorboard
  SOURCES tensorboard/log_folder.cc tensorboard/records.cc tensorboard/run.cc
          tensorboard/summaries.cc
  PUBLIC accrete_base accrete_messages
  PRIVATE accrete_event_messages)
accrete_library(trace
  SOURCES trace/chrome_trace.cc trace/timeline.cc
  PUBLIC accrete_base accrete_messages
  PRIVATE nlohmann_json::nlohmann_json)

accrete_library(cli
  SOURCES cli/connect.cc cli/daemons.cc cli/describe.cc cli/describe_cluster.cc
          cli/download.cc
          cli/embed.cc cli/evaluate.cc cli/explain.cc cli/fit.cc
          cli/fit_state.cc cli/held_out_file.cc cli/interrupt.cc cli/job_commands.cc
          cli/kept_columns.cc cli/like.cc
          cli/local_servers.cc cli/model_commands.cc cli/new_rows.cc cli/overview.cc
          cli/predictions.cc cli/progress.cc cli/python_commands.cc cli/recorder.cc cli/relay.cc
          cli/run.cc cli/scorecard.cc cli/screen.cc cli/search_request.cc cli/search_spec.cc
          cli/serve.cc cli/sheet.cc cli/terminal.cc cli/token_commands.cc
          cli/transfer.cc cli/usage.cc
          cli/usage_cluster.cc cli/watch.cc
  PUBLIC accrete_client accrete_model
  PRIVATE accrete_explain accrete_inference accrete_live accrete_metrics accrete_mixing accrete_onnx
          accrete_report accrete_review accrete_search accrete_server accrete_spec
          accrete_tensorboard accrete_trace accrete_worker CLI11::CLI11 TBB::tbb
          nlohmann_json::nlohmann_json)
target_compile_definitions(accrete_cli PRIVATE ACCRETE_VERSION="${PROJECT_VERSION}")

add_executable(accrete cli/main.cc)
target_link_libraries(accrete PRIVATE accrete_cli accrete_warnings)
