# accrete_model and accrete_client, with all that they link.
set(libraries base client messages model rpc services spec subnetworks table)
foreach(name ${libraries})
  set_target_properties(accrete_${name} PROPERTIES EXPORT_NAME ${name})
endforeach()
set_target_properties(accrete_model PROPERTIES EXPORT_NAME predictor)
set_target_properties(accrete_kernels PROPERTIES EXPORT_NAME kernels)
list(TRANSFORM libraries PREPEND accrete_)
install(TARGETS ${libraries} EXPORT accrete DESTINATION lib/accrete COMPONENT dev
  INCLUDES DESTINATION include)

install(CODE "
  set(sources \"${PROJECT_SOURCE_DIR}\")
  set(generated \"${PROJECT_BINARY_DIR}/generated\")
  set(staged \"${CMAKE_CURRENT_BINARY_DIR}/include\")
  include(\"${CMAKE_CURRENT_SOURCE_DIR}/install_headers.cmake\")" COMPONENT dev)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(accrete-config-version.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT accrete NAMESPACE accrete:: FILE accrete-targets.cmake DESTINATION lib/cmake/accrete
  COMPONENT dev)
install(FILES accrete-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/accrete-config-version.cmake
  DESTINATION lib/cmake/accrete COMPONENT dev)
install(FILES ../debian/copyright ${PROJECT_SOURCE_DIR}/tests/packages/submit.cc
  DESTINATION ${docs}-dev COMPONENT dev)
