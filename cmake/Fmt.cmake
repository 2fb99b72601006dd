# Defines fmt::fmt. PyTorch's wheel has fmt's headers and not its library. They would shadow any
# other version in just the files that use libtorch, so then every file takes them.

if(EXISTS ${LibTorch_INCLUDE_DIR}/fmt AND NOT EXISTS ${LibTorch_INCLUDE_DIR}/../lib/cmake/fmt)
  add_library(fmt::fmt INTERFACE IMPORTED)
  target_include_directories(fmt::fmt INTERFACE ${LibTorch_INCLUDE_DIR})
  target_compile_definitions(fmt::fmt INTERFACE FMT_HEADER_ONLY=1)
else()
  find_package(fmt REQUIRED)
endif()
