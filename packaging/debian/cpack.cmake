# Two packages, so that the program does not bring a compiler's worth of headers with it.
set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_CONTACT "The accrete authors" CACHE STRING "The Maintainer of the .deb files")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "AutoML for tables")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE zstd)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_COMPONENTS_ALL program manual dev)
set(CPACK_COMPONENT_PROGRAM_GROUP main)
set(CPACK_COMPONENT_MANUAL_GROUP main)
set(CPACK_DEBIAN_MAIN_PACKAGE_NAME accrete)
set(CPACK_DEBIAN_MAIN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_MAIN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_MAIN_DESCRIPTION
  "accrete turns a table and a time budget into one model file. It grows an
ensemble of neural nets, boosted trees and extra trees, in one process or
across the machines of a cluster.")

set(CPACK_DEBIAN_DEV_PACKAGE_NAME accrete-dev)
set(CPACK_DEBIAN_DEV_PACKAGE_SECTION libdevel)
# gRPC's CMake files refuse to load without its compiler plug-ins.
string(JOIN ", " CPACK_DEBIAN_DEV_PACKAGE_DEPENDS "accrete (= ${PROJECT_VERSION})"
  libabsl-dev libcsv-dev libfast-float-dev libgrpc++-dev libicu-dev libisal-dev libmagic-dev
  libpng-dev libprotobuf-dev libre2-dev libspdlog-dev libssl-dev libtbb-dev libturbojpeg0-dev
  libyaml-cpp-dev libzip-dev libzstd-dev nlohmann-json3-dev pkg-config protobuf-compiler-grpc zlib1g-dev)
set(CPACK_DEBIAN_DEV_DESCRIPTION
  "This package has the C++ libraries that predict with accrete's models and run
jobs on its coordinators, with their headers and CMake files.")

include(CPack)
