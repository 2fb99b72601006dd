# Defines LibTorch::LibTorch, the CPU parts of libtorch.
#
# PyTorch's own package file is not used: in a CUDA build of PyTorch, it requires a CUDA toolkit.
# Point CMAKE_PREFIX_PATH at a conda environment, a libtorch archive or site-packages/torch.

find_path(LibTorch_INCLUDE_DIR ATen/core/Tensor.h)
find_library(LibTorch_CPU_LIBRARY torch_cpu)
find_library(LibTorch_C10_LIBRARY c10)

file(GLOB headers ${LibTorch_INCLUDE_DIR}/torch/headeronly/version.h
     ${LibTorch_INCLUDE_DIR}/torch/csrc/api/include/torch/version.h)
foreach(header IN LISTS headers)
  file(STRINGS ${header} lines REGEX "^#define TORCH_VERSION_(MAJOR|MINOR|PATCH) ")
  if(lines)
    string(REGEX MATCHALL "[0-9]+" numbers "${lines}")
    list(JOIN numbers . LibTorch_VERSION)
  endif()
endforeach()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(
  LibTorch REQUIRED_VARS LibTorch_CPU_LIBRARY LibTorch_C10_LIBRARY LibTorch_INCLUDE_DIR
           VERSION_VAR LibTorch_VERSION)

if(LibTorch_FOUND AND NOT TARGET LibTorch::LibTorch)
  add_library(LibTorch::LibTorch INTERFACE IMPORTED)
  target_include_directories(
    LibTorch::LibTorch INTERFACE ${LibTorch_INCLUDE_DIR}
                                 ${LibTorch_INCLUDE_DIR}/torch/csrc/api/include)
  target_link_libraries(LibTorch::LibTorch INTERFACE ${LibTorch_CPU_LIBRARY}
                                                     ${LibTorch_C10_LIBRARY})
endif()
