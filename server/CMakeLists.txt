accrete_library(store
  SOURCES store/backup.cc store/blob_folder.cc store/database.cc store/datasets.cc
          store/disk_file_system.cc store/job_table.cc store/keyring.cc store/memory_file_system.cc
          store/schema.cc store/store.cc
  PUBLIC accrete_table
  PRIVATE SQLite::SQLite3)
accrete_library(coordinator
  SOURCES coordinator/activity_log.cc coordinator/admission.cc coordinator/coordinator.cc
          coordinator/deadlines.cc coordinator/dealer.cc coordinator/dispatcher.cc
          coordinator/fair_shares.cc coordinator/fleet.cc coordinator/groups.cc coordinator/job.cc
          coordinator/job_attempts.cc coordinator/job_desk.cc coordinator/job_desk_downloads.cc
          coordinator/job_desk_questions.cc coordinator/job_questions.cc coordinator/job_resume.cc
          coordinator/job_rows.cc coordinator/job_timing.cc coordinator/leases.cc
          coordinator/ledger.cc coordinator/matching.cc coordinator/metrics.cc
          coordinator/overseer.cc coordinator/roster_desk.cc coordinator/task_list.cc
          coordinator/upload.cc placement/placement.cc
  PUBLIC accrete_model accrete_search accrete_services accrete_store
  PRIVATE accrete_spec PkgConfig::prometheus)
accrete_library(parameters
  SOURCES parameters/sequencer.cc parameters/shard.cc parameters/shard_host.cc
  PUBLIC accrete_services accrete_training)

accrete_library(server
  SOURCES address.cc http/http_connection.cc http/http_server.cc identity.cc listener.cc
          metrics_endpoint.cc parameter_server.cc server.cc
          state_folder.cc services/gate.cc services/roster_service.cc
          services/search_service.cc services/streams.cc services/token_service.cc
          services/work_service.cc
  PUBLIC accrete_coordinator accrete_parameters accrete_rpc
  PRIVATE accrete_health_messages gRPC::grpc++_reflection nlohmann_json::nlohmann_json
          OpenSSL::SSL PkgConfig::httplib)

add_subdirectory(live)

# The Open Inference Protocol has a package of its own, so it is not among accrete's messages.
set(generated ${PROJECT_BINARY_DIR}/generated)
set(protocol ${generated}/inference/inference)
add_custom_command(
  OUTPUT ${protocol}.pb.cc ${protocol}.pb.h ${protocol}.grpc.pb.cc ${protocol}.grpc.pb.h
  COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR} --cpp_out ${generated}
          --grpc_out ${generated} --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>
          inference/inference.proto
  DEPENDS inference/inference.proto
  VERBATIM)
add_library(accrete_inference_messages STATIC ${protocol}.pb.cc ${protocol}.grpc.pb.cc)
target_include_directories(accrete_inference_messages SYSTEM PUBLIC ${generated})
target_link_libraries(accrete_inference_messages PUBLIC gRPC::grpc++ protobuf::libprotobuf)

accrete_library(inference
  SOURCES inference/engine.cc inference/grpc_service.cc
          inference/http_routes.cc inference/inference_server.cc
          inference/json_replies.cc inference/json_request.cc inference/metrics.cc
          inference/served_model.cc inference/tensors.cc inference/token_file.cc
          inference/watched_model.cc
  PUBLIC accrete_model accrete_server
  PRIVATE accrete_inference_messages nlohmann_json::nlohmann_json OpenSSL::SSL
          PkgConfig::httplib PkgConfig::prometheus TBB::tbb)
target_compile_definitions(accrete_inference PRIVATE ACCRETE_VERSION="${PROJECT_VERSION}")
