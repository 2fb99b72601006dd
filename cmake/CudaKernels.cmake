# Defines reverie_cuda, the library of Reverie's GPU kernels, if a suitable nvcc is found. nvcc must
# have the same major version as libtorch's CUDA runtime, which launches the kernels.

include(CheckLanguage)
find_program(Nvcc nvcc HINTS $ENV{CUDA_HOME}/bin PATHS /usr/local/cuda/bin)
string(REGEX MATCH "[0-9]+$" runtime ${CudaRuntime_LIBRARY})
if(Nvcc)
  execute_process(COMMAND ${Nvcc} --version OUTPUT_VARIABLE version)
endif()
# Before 3.25.2, CMake cannot ask nvcc for C++20.
if(version MATCHES "release ${runtime}\\." AND CMAKE_VERSION VERSION_GREATER_EQUAL 3.25.2)
  set(ENV{CUDACXX} ${Nvcc})
  check_language(CUDA)
endif()
if(NOT CMAKE_CUDA_COMPILER)
  message(NOTICE "This build will not support kernels=cuda, which needs nvcc ${runtime} and "
                 "CMake 3.25.2 or later.")
  return()
endif()

if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  # The driver compiles the kernels for other GPUs when they are first used.
  set(CMAKE_CUDA_ARCHITECTURES 75-virtual 80-real 90-real)
endif()
set(CMAKE_CUDA_RUNTIME_LIBRARY None)
enable_language(CUDA)

add_library(reverie_cuda STATIC kernels/cuda/launch.cu)
target_include_directories(reverie_cuda PRIVATE .)
# With REVERIE_WARNINGS_AS_ERRORS, a spilled register fails the build.
target_compile_options(reverie_cuda PRIVATE -Xptxas=--warn-on-spills)
target_link_libraries(reverie_cuda PRIVATE ${CudaRuntime_LIBRARY})
set_target_properties(reverie_cuda PROPERTIES CUDA_STANDARD 20 CUDA_VISIBILITY_PRESET hidden)
