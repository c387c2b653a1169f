set(generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})

function(accrete_proto_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "GRPC" "" "PROTOS;PUBLIC")
  list(TRANSFORM arg_PROTOS PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/accrete/v1/)
  set(common PROTOS ${arg_PROTOS} IMPORT_DIRS ${CMAKE_CURRENT_SOURCE_DIR} PROTOC_OUT_DIR ${generated})
  protobuf_generate(LANGUAGE cpp OUT_VAR sources ${common})
  if(arg_GRPC)
    protobuf_generate(LANGUAGE grpc OUT_VAR stubs ${common}
      GENERATE_EXTENSIONS .grpc.pb.h .grpc.pb.cc
      PLUGIN "protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>")
  endif()
  add_library(${name} STATIC ${sources} ${stubs})
  target_include_directories(${name} SYSTEM PUBLIC $<BUILD_INTERFACE:${generated}>)
  target_link_libraries(${name} PUBLIC ${arg_PUBLIC})
endfunction()

accrete_proto_library(accrete_messages
  PROTOS activity.proto job.proto model.proto report.proto review.proto spec.proto store.proto
         subnetwork.proto table.proto task.proto
  PUBLIC protobuf::libprotobuf)
accrete_proto_library(accrete_services GRPC
  PROTOS parameters.proto services.proto
  PUBLIC accrete_messages gRPC::grpc++)
accrete_proto_library(accrete_slot_messages PROTOS slot.proto PUBLIC accrete_services)

# gRPC serves the health protocol, but leaves out the descriptor that reflection needs for it.
find_path(GRPC_PROTOS grpc/health/v1/health.proto PATHS /usr/share/grpc-proto REQUIRED)
set(health grpc/health/v1/health)
add_custom_command(OUTPUT ${generated}/${health}.pb.cc ${generated}/${health}.pb.h
  COMMAND protobuf::protoc -I ${GRPC_PROTOS} --cpp_out ${generated} ${health}.proto
  DEPENDS ${GRPC_PROTOS}/${health}.proto)
add_library(accrete_health_messages STATIC ${generated}/${health}.pb.cc)
target_include_directories(accrete_health_messages SYSTEM PUBLIC ${generated})
target_link_libraries(accrete_health_messages PUBLIC protobuf::libprotobuf)

accrete_library(spec
  SOURCES spec/layer_order.cc spec/metric.cc spec/options.cc spec/parse.cc spec/resolve.cc
          spec/resolve_constraints.cc spec/resolve_user_code.cc
          spec/resolve_generator.cc spec/resolve_heads.cc spec/resolve_mixing.cc
  PUBLIC accrete_base accrete_messages
  PRIVATE yaml-cpp)

add_executable(accrete_spec_reference EXCLUDE_FROM_ALL reference/main.cc)
target_link_libraries(accrete_spec_reference PRIVATE accrete_spec accrete_warnings)
add_custom_target(spec_reference
  COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR} --include_imports --include_source_info
          -o spec.descriptors accrete/v1/spec.proto
  COMMAND accrete_spec_reference < spec.descriptors > ${PROJECT_BINARY_DIR}/spec.md)

accrete_library(rpc
  SOURCES rpc/certificate.cc rpc/channel.cc rpc/connection_file.cc rpc/transfer.cc
  PUBLIC accrete_base accrete_services
  PRIVATE absl::synchronization OpenSSL::SSL nlohmann_json::nlohmann_json)
