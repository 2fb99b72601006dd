cmake_minimum_required(VERSION 3.25)
project(reverie VERSION 0.1.0 LANGUAGES CXX)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
if(SKBUILD)
  include(Wheel) # Sets the options' defaults from the libraries that are installed.
endif()

option(REVERIE_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(REVERIE_PYTHON "Build the Python package" ${PROJECT_IS_TOP_LEVEL})
option(REVERIE_ARROW "Read and write Parquet and Arrow files" ON)
option(REVERIE_HDF5 "Read and write HDF5 files" ON)
option(REVERIE_MPI "Train with several learners" ON)
option(REVERIE_CUDA "Compute on GPUs; needs a CUDA libtorch" OFF)
option(REVERIE_WARNINGS_AS_ERRORS "Fail on compiler warnings" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
elseif(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  add_compile_options(-O2) # Optimize even if the parent project sets no build type.
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# Only the kernels gain from -O3, and it slows the build.
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

# With conda's compiler, CMake finds conda's libraries but not their headers. Add conda's prefix, so
# that the headers do not come from the system instead.
cmake_path(SET conda_prefix "$ENV{CONDA_PREFIX}")
cmake_path(IS_PREFIX conda_prefix "${CMAKE_CXX_COMPILER}" has_conda_compiler)
if(conda_prefix AND has_conda_compiler)
  list(APPEND CMAKE_PREFIX_PATH ${conda_prefix})
endif()

find_package(CLI11 REQUIRED)
find_package(GIF REQUIRED)
find_package(hwy REQUIRED)
find_package(LibTorch 2.10 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenMP REQUIRED)
find_package(PNG REQUIRED)
find_package(Threads REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(ZLIB REQUIRED)
include(Fmt)
if(NOT TARGET yaml-cpp::yaml-cpp) # The target has no namespace before yaml-cpp 0.8.
  add_library(yaml-cpp::yaml-cpp ALIAS yaml-cpp)
endif()
if(REVERIE_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI REQUIRED COMPONENTS CXX)
endif()
if(REVERIE_CUDA)
  include(LibTorchCuda)
endif()

add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-Wno-missing-field-initializers>")
set(CMAKE_COMPILE_WARNING_AS_ERROR ${REVERIE_WARNINGS_AS_ERRORS})

# Link only the libraries that a binary uses. If several shared libraries export the same function,
# each one calls its own copy.
add_link_options(LINKER:--as-needed LINKER:-Bsymbolic-functions)

include(Install)
include(Unity)
add_subdirectory(src)
add_custom_target(usable DEPENDS reverie) # Everything except the tests and the C++ library.
if(REVERIE_PYTHON)
  add_subdirectory(python)
  add_dependencies(usable reverie_python)
endif()
if(NOT SKBUILD)
  install_cxx_package()
endif()
if(REVERIE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
