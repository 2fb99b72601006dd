# Defines LibTorch::CUDA: libtorch's CUDA parts, the CUDA runtime and NCCL. None of them needs nvcc.
# Prefers the copies installed with libtorch: conda's, or the nvidia/ packages next to PyTorch's
# wheel. The libraries in the nvidia/ packages have only versioned file names.

file(GLOB homes ${LibTorch_INCLUDE_DIR}/../../nvidia/* ${LibTorch_INCLUDE_DIR}/../targets/*)
list(APPEND homes ${LibTorch_INCLUDE_DIR}/.. $ENV{CUDA_HOME} /usr/local/cuda)
set(search HINTS ${homes} PATH_SUFFIXES include lib lib64 REQUIRED)

find_library(LibTorch_CUDA_LIBRARY torch_cuda ${search})
find_library(LibTorch_C10_CUDA_LIBRARY c10_cuda ${search})
find_library(CudaRuntime_LIBRARY NAMES libcudart.so.13 libcudart.so.12 NAMES_PER_DIR ${search})
find_library(Nccl_LIBRARY libnccl.so.2 ${search})
find_path(CudaRuntime_INCLUDE_DIR cuda_runtime_api.h ${search})
find_path(CudaCrt_INCLUDE_DIR crt/host_config.h ${search})
find_path(Nccl_INCLUDE_DIR nccl.h ${search})

add_library(LibTorch::CUDA INTERFACE IMPORTED)
target_include_directories(LibTorch::CUDA INTERFACE ${CudaRuntime_INCLUDE_DIR} ${Nccl_INCLUDE_DIR}
                                                    ${CudaCrt_INCLUDE_DIR})
target_link_libraries(
  LibTorch::CUDA INTERFACE ${LibTorch_CUDA_LIBRARY} ${LibTorch_C10_CUDA_LIBRARY}
                           ${CudaRuntime_LIBRARY} ${Nccl_LIBRARY} LibTorch::LibTorch)
