accrete_library(coordinator
  SOURCES coordinator/coordinator.cc coordinator/deadlines.cc coordinator/job.cc placement/placement.cc
  PUBLIC accrete_model accrete_rpc accrete_search
  PRIVATE accrete_spec)
accrete_library(server
  SOURCES identity.cc server.cc services.cc
  PUBLIC accrete_coordinator
  PRIVATE nlohmann_json::nlohmann_json)
