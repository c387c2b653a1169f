# What `cmake --install` and CPack install, in three components:
#
#   program   the program and its kernels, which is all that a wheel or a container takes
#   manual    the man page, the shells' completions and docs/
#   dev       the C++ libraries, their headers and the files for find_package
#
# The folders are fixed, so that an installed tree can be moved and a wheel can rely on its layout.
set(docs share/doc/accrete)

set_target_properties(accrete PROPERTIES INSTALL_RPATH $ORIGIN/../lib/accrete)
install(TARGETS accrete DESTINATION bin COMPONENT program)
install(TARGETS accrete_kernels EXPORT accrete DESTINATION lib/accrete COMPONENT program)
foreach(level ${ACCRETE_KERNEL_LEVELS})
  install(TARGETS kernels_${level} DESTINATION lib/accrete/glibc-hwcaps/${level} COMPONENT program)
endforeach()
install(FILES debian/copyright DESTINATION ${docs} COMPONENT program)
# These are headers only or embedded, so their code is in the program.
foreach(package libcli11-dev libeigen3-dev libfast-float-dev libjs-chart.js nlohmann-json3-dev)
  install(FILES /usr/share/doc/${package}/copyright DESTINATION ${docs}/licenses RENAME ${package}
    COMPONENT program OPTIONAL)
endforeach()

add_subdirectory(manual)
add_subdirectory(cmake)
include(debian/cpack.cmake)
