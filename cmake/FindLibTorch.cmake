# Defines LibTorch::LibTorch, the CPU parts of libtorch.
#
# PyTorch's own package file is avoided, since a CUDA build's stops without a CUDA toolkit.
# Point CMAKE_PREFIX_PATH at a conda environment, a libtorch archive or site-packages/torch.

find_path(LibTorch_INCLUDE_DIR ATen/core/Tensor.h)
find_library(LibTorch_CPU_LIBRARY torch_cpu)
find_library(LibTorch_C10_LIBRARY c10)

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(
  LibTorch REQUIRED_VARS LibTorch_CPU_LIBRARY LibTorch_C10_LIBRARY LibTorch_INCLUDE_DIR)

if(LibTorch_FOUND AND NOT TARGET LibTorch::LibTorch)
  add_library(LibTorch::LibTorch INTERFACE IMPORTED)
  target_include_directories(
    LibTorch::LibTorch INTERFACE ${LibTorch_INCLUDE_DIR}
                                 ${LibTorch_INCLUDE_DIR}/torch/csrc/api/include)
  target_link_libraries(LibTorch::LibTorch INTERFACE ${LibTorch_CPU_LIBRARY}
                                                     ${LibTorch_C10_LIBRARY})
endif()
