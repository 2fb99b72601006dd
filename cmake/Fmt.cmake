# Defines fmt::fmt. PyTorch's wheel ships fmt's headers but not its library. These headers would
# shadow any other version of fmt, but only in files that use libtorch. To avoid mixing versions,
# every file then uses the wheel's headers.

if(EXISTS ${LibTorch_INCLUDE_DIR}/fmt AND NOT EXISTS ${LibTorch_INCLUDE_DIR}/../lib/cmake/fmt)
  add_library(fmt::fmt INTERFACE IMPORTED)
  target_include_directories(fmt::fmt INTERFACE ${LibTorch_INCLUDE_DIR})
  target_compile_definitions(fmt::fmt INTERFACE FMT_HEADER_ONLY=1)
else()
  find_package(fmt REQUIRED)
endif()
