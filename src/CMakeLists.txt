# One library for each group of layers; docs/dev/architecture.md says what each folder holds.

# Sets `variable` to the .cpp files in the given folders, so that a new file need not be listed.
function(sources_in variable)
  list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE patterns)
  file(GLOB found RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS ${patterns})
  set(${variable} ${found} PARENT_SCOPE)
endfunction()

sources_in(kernel_sources kernels)
add_library(reverie_kernels STATIC ${kernel_sources})
target_include_directories(reverie_kernels PUBLIC .)
target_link_libraries(reverie_kernels PRIVATE hwy::hwy)
target_compile_options(reverie_kernels PRIVATE -O3 -fno-math-errno)
# Highway's scalable targets (SVE, RVV) are disabled because the kernels keep vectors in structs,
# which scalable vectors do not allow. The other disabled targets are no faster for floats.
if(hwy_VERSION VERSION_GREATER_EQUAL 1.3)
  set(left_out "HWY_ALL_SVE|HWY_AVX10_2|HWY_AVX3_SPR|HWY_AVX3_ZEN4")
else()
  set(left_out "HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128")
endif()
target_compile_definitions(
  reverie_kernels PRIVATE "HWY_DISABLED_TARGETS=(${left_out}|HWY_RVV|HWY_AVX3_DL|HWY_SSSE3)")

if(REVERIE_CUDA)
  include(CudaKernels)
endif()

include(Embed)
embed(presets.inc presets yaml quick atari-100k
      atari-200m dmc-vision adroit-xl clone pendulum-bc dmc-proprio-2025
      dmc-vision-2025 atari-100k-2025 atari-2025 crafter-2025)
embed(worker.inc python/reverie/_worker py boot arguments arrays names spaces outcomes suites
      loading identity goals playing single batched serving)
sources_in(base_sources base spaces config distributed env env/builtin env/python replay report)
list(REMOVE_ITEM base_sources distributed/mpi.cpp)
add_library(reverie_base STATIC ${base_sources})
target_include_directories(reverie_base PUBLIC . ../include
                                        PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(reverie_base PUBLIC fmt::fmt nlohmann_json::nlohmann_json ZLIB::ZLIB
                                   PRIVATE GIF::GIF PNG::PNG yaml-cpp::yaml-cpp
                                           Threads::Threads ${CMAKE_DL_LIBS})
set_source_files_properties(distributed/supervisor.cpp PROPERTIES COMPILE_DEFINITIONS
                                                           REVERIE_MPIEXEC="${MPIEXEC_EXECUTABLE}")

if(REVERIE_MPI)
  add_library(reverie_mpi MODULE distributed/mpi.cpp)
  target_include_directories(reverie_mpi PRIVATE .)
  target_link_libraries(reverie_mpi PRIVATE MPI::MPI_CXX)
  add_private_module(reverie_mpi)
  add_dependencies(reverie_base reverie_mpi)
endif()

compile_together(reverie_base)

add_subdirectory(data)

sources_in(deploy_sources deploy)
add_library(reverie_deploy STATIC ${deploy_sources})
target_link_libraries(reverie_deploy PUBLIC reverie_base PRIVATE reverie_kernels)
compile_together(reverie_deploy)

sources_in(torch_sources nn nn/ops nn/runtime agents agents/cloning agents/dreamer)
list(REMOVE_ITEM torch_sources nn/runtime/cuda.cpp nn/runtime/without_cuda.cpp)
add_library(reverie_torch STATIC ${torch_sources})
target_link_libraries(reverie_torch PUBLIC reverie_base reverie_kernels LibTorch::LibTorch
                                    PRIVATE OpenMP::OpenMP_CXX)
target_precompile_headers(reverie_torch PRIVATE nn/tensor.h)
# libtorch's RecordFunction has a different memory layout without NDEBUG.
target_compile_definitions(reverie_torch PUBLIC NDEBUG)
if(REVERIE_CUDA)
  target_sources(reverie_torch PRIVATE nn/runtime/cuda.cpp)
  target_link_libraries(reverie_torch PRIVATE LibTorch::CUDA $<TARGET_NAME_IF_EXISTS:reverie_cuda>)
  set_source_files_properties(nn/runtime/cuda.cpp PROPERTIES COMPILE_DEFINITIONS
                                                     REVERIE_CUDA_KERNELS=$<TARGET_EXISTS:reverie_cuda>)
else()
  target_sources(reverie_torch PRIVATE nn/runtime/without_cuda.cpp)
endif()
compile_together(reverie_torch)

sources_in(run_sources checkpoint train)
add_library(reverie_run STATIC ${run_sources})
target_link_libraries(reverie_run PUBLIC reverie_data PRIVATE reverie_torch)
compile_together(reverie_run)

sources_in(front_sources api cli)
list(REMOVE_ITEM front_sources cli/engine.cpp cli/main.cpp)
add_library(reverie_front STATIC ${front_sources})
target_link_libraries(reverie_front PUBLIC reverie_run reverie_deploy PRIVATE CLI11::CLI11)
compile_together(reverie_front)
set_source_files_properties(cli/command_line.cpp PROPERTIES COMPILE_DEFINITIONS
                                                            REVERIE_VERSION="${PROJECT_VERSION}")

# The engine holds all code that needs libtorch. The CLI and the C++ library load it on demand.
add_library(reverie_engine MODULE cli/engine.cpp)
target_link_libraries(reverie_engine PRIVATE reverie_front)
add_private_module(reverie_engine)

add_library(reverie_loader STATIC loader/loader.cpp)
target_link_libraries(reverie_loader PRIVATE reverie_base)
target_compile_definitions(reverie_loader PRIVATE REVERIE_LIBTORCH="${LibTorch_VERSION}")
add_dependencies(reverie_loader reverie_engine)

add_executable(reverie cli/main.cpp)
target_link_libraries(reverie PRIVATE reverie_loader reverie_base)
install_binary(reverie bin)

add_library(reverie_library SHARED loader/policy.cpp loader/trainer.cpp)
add_library(reverie::reverie ALIAS reverie_library)
target_include_directories(
  reverie_library PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_compile_features(reverie_library PUBLIC cxx_std_20)
target_link_libraries(reverie_library PRIVATE reverie_loader reverie_deploy)
set_target_properties(
  reverie_library
  PROPERTIES OUTPUT_NAME reverie EXPORT_NAME reverie
             SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
             LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
add_dependencies(reverie_library reverie) # The library runs the CLI to start several learners.
