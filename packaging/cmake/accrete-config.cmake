# find_package(accrete) gives:
#
#   accrete::predictor   reads tables and model files, and predicts
#   accrete::client      prepares tables, and runs jobs on a coordinator
include(CMakeFindDependencyMacro)
find_dependency(Threads)
find_dependency(Protobuf)
find_dependency(OpenSSL)
find_dependency(ICU COMPONENTS uc i18n)
find_dependency(PNG)
find_dependency(ZLIB)
find_dependency(PkgConfig)
pkg_check_modules(isal REQUIRED QUIET IMPORTED_TARGET libisal)
pkg_check_modules(turbojpeg REQUIRED QUIET IMPORTED_TARGET libturbojpeg)
pkg_check_modules(zip REQUIRED QUIET IMPORTED_TARGET libzip)
# gRPC brings re2::re2.
foreach(_accrete_package absl FastFloat gRPC nlohmann_json spdlog TBB yaml-cpp zstd)
  find_dependency(${_accrete_package} CONFIG)
endforeach()

if(NOT TARGET accrete::predictor)
  include("${CMAKE_CURRENT_LIST_DIR}/accrete-targets.cmake")
  target_compile_features(accrete::base INTERFACE cxx_std_20)
  # The kernels are outside the loader's path, and a program needs them once it is installed too.
  target_link_options(accrete::kernels INTERFACE
    "LINKER:-rpath,$<TARGET_FILE_DIR:accrete::kernels>")
endif()
