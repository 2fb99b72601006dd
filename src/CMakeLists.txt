# One library for each group of layers; docs/architecture.md says what each folder holds.

file(GLOB kernel_sources CONFIGURE_DEPENDS kernels/*.cpp)
add_library(reverie_kernels STATIC ${kernel_sources})
target_include_directories(reverie_kernels PUBLIC .)
target_link_libraries(reverie_kernels PRIVATE hwy::hwy)
target_compile_options(reverie_kernels PRIVATE -O3 -fno-math-errno)
# The kernels keep vectors in structs, which scalable vectors do not allow. The other targets
# that are left out add nothing for floats.
target_compile_definitions(
  reverie_kernels
  PRIVATE "HWY_DISABLED_TARGETS=(HWY_ALL_SVE|HWY_RVV|HWY_AVX10_2|HWY_AVX3_SPR|HWY_AVX3_ZEN4|HWY_AVX3_DL|HWY_SSSE3)")

include(EmbedPresets)
embed_presets(${CMAKE_CURRENT_BINARY_DIR}/generated/presets.inc quick)
file(GLOB base_sources CONFIGURE_DEPENDS core/*.cpp env/*.cpp replay/*.cpp report/*.cpp)
add_library(reverie_base STATIC ${base_sources})
target_include_directories(reverie_base PUBLIC . PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(reverie_base PUBLIC fmt::fmt nlohmann_json::nlohmann_json
                                   PRIVATE yaml-cpp::yaml-cpp)

file(GLOB torch_sources CONFIGURE_DEPENDS nn/*.cpp dreamer/*.cpp)
add_library(reverie_torch STATIC ${torch_sources})
target_link_libraries(reverie_torch PUBLIC reverie_base reverie_kernels LibTorch::LibTorch
                                    PRIVATE OpenMP::OpenMP_CXX)
target_precompile_headers(reverie_torch PRIVATE nn/tensor.h)

file(GLOB run_sources CONFIGURE_DEPENDS run/*.cpp)
add_library(reverie_run STATIC ${run_sources})
target_link_libraries(reverie_run PUBLIC reverie_base PRIVATE reverie_torch)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(reverie ${cli_sources})
target_link_libraries(reverie PRIVATE reverie_run CLI11::CLI11)
target_compile_definitions(reverie PRIVATE REVERIE_VERSION="${PROJECT_VERSION}")
