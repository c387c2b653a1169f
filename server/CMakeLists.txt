accrete_library(store
  SOURCES store/backup.cc store/blob_folder.cc store/database.cc store/datasets.cc
          store/disk_file_system.cc store/job_table.cc store/keyring.cc store/memory_file_system.cc
          store/schema.cc store/store.cc
  PUBLIC accrete_table
  PRIVATE SQLite::SQLite3)
accrete_library(coordinator
  SOURCES coordinator/admission.cc coordinator/coordinator.cc coordinator/deadlines.cc coordinator/dealer.cc
          coordinator/dispatcher.cc coordinator/fleet.cc coordinator/groups.cc coordinator/job.cc
          coordinator/job_attempts.cc coordinator/job_desk.cc coordinator/job_desk_questions.cc
          coordinator/job_questions.cc coordinator/job_resume.cc
          coordinator/job_rows.cc coordinator/job_timing.cc coordinator/leases.cc
          coordinator/ledger.cc coordinator/matching.cc coordinator/metrics.cc
          coordinator/overseer.cc coordinator/roster_desk.cc coordinator/shares.cc
          coordinator/task_list.cc coordinator/upload.cc placement/placement.cc
  PUBLIC accrete_model accrete_search accrete_services accrete_store
  PRIVATE accrete_spec PkgConfig::prometheus)
accrete_library(parameters
  SOURCES parameters/sequencer.cc parameters/shard.cc parameters/shard_host.cc
  PUBLIC accrete_services accrete_training)

accrete_library(server
  SOURCES address.cc identity.cc listener.cc metrics_endpoint.cc parameter_server.cc server.cc
          state_folder.cc services/gate.cc services/roster_service.cc services/search_service.cc
          services/streams.cc services/token_service.cc services/work_service.cc
  PUBLIC accrete_coordinator accrete_parameters accrete_rpc
  PRIVATE accrete_health_messages gRPC::grpc++_reflection nlohmann_json::nlohmann_json
          PkgConfig::httplib)
