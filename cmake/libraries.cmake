# Every library is a Debian 12 package. scripts/build lists and installs them.
find_package(Threads REQUIRED)
find_package(Protobuf REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc i18n)
find_package(PNG REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(ZLIB REQUIRED)
# gRPC brings re2::re2.
foreach(package absl CLI11 Eigen3 FastFloat gRPC nlohmann_json spdlog TBB yaml-cpp zstd)
  find_package(${package} CONFIG REQUIRED)
endforeach()

# Debian's CMake configuration for XGBoost does not load.
find_package(PkgConfig REQUIRED)
pkg_check_modules(xgboost REQUIRED IMPORTED_TARGET xgboost)
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)
pkg_check_modules(isal REQUIRED IMPORTED_TARGET libisal)
pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)
pkg_check_modules(turbojpeg REQUIRED IMPORTED_TARGET libturbojpeg)
pkg_check_modules(zip REQUIRED IMPORTED_TARGET libzip)

find_library(CSV_LIBRARY csv REQUIRED)
find_library(MAGIC_LIBRARY magic REQUIRED)
find_library(ONNX_PROTO_LIBRARY onnx_proto REQUIRED)
find_file(CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED)
