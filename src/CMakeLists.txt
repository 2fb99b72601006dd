# One library for each group of layers; docs/architecture.md says what each folder holds.

set(kernel_sources
    kernels/adam.cpp
    kernels/norm.cpp
    kernels/one_hot.cpp
    kernels/product.cpp
    kernels/rounded_product.cpp
    kernels/softmax.cpp
    kernels/tanh.cpp
    kernels/targets.cpp)
add_library(reverie_kernels STATIC ${kernel_sources})
target_include_directories(reverie_kernels PUBLIC .)
target_link_libraries(reverie_kernels PRIVATE hwy::hwy)
target_compile_options(reverie_kernels PRIVATE -O3 -fno-math-errno)
# The kernels keep vectors in structs, which scalable vectors do not allow. The other targets
# that are left out add nothing for floats.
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
      atari-200m dmc-vision adroit-xl clone pendulum-bc quick-2025 dmc-proprio-2025
      dmc-vision-2025 atari-100k-2025 atari-2025 crafter-2025 dmc-cpu atari-cpu)
embed(worker.inc python/reverie/_worker py boot spaces suites loading identity serving)
set(base_sources
    core/algorithms.cpp
    core/archive.cpp
    core/array.cpp
    core/base64.cpp
    core/canvas.cpp
    core/cgroups.cpp
    core/combinations.cpp
    core/config.cpp
    core/config_io.cpp
    core/env_names.cpp
    core/errors.cpp
    core/files.cpp
    core/installation.cpp
    core/json.cpp
    core/layer.cpp
    core/layout.cpp
    core/machine.cpp
    core/presets.cpp
    core/random.cpp
    core/safetensors.cpp
    core/setting.cpp
    core/settings.cpp
    core/space.cpp
    core/spawn.cpp
    core/yaml.cpp
    env/actions.cpp
    env/built_in.cpp
    env/cart_pole.cpp
    env/checked.cpp
    env/frozen_lake.cpp
    env/gymnasium.cpp
    env/local.cpp
    env/pendulum.cpp
    env/pool.cpp
    env/process.cpp
    env/recall.cpp
    env/worker.cpp
    replay/context.cpp
    replay/disk.cpp
    replay/replay.cpp
    replay/stream.cpp
    replay/tape.cpp
    replay/windows.cpp
    report/chart.cpp
    report/comparison.cpp
    report/curves.cpp
    report/event_file.cpp
    report/image_files.cpp
    report/metrics_log.cpp
    report/page.cpp
    report/progress.cpp
    report/units.cpp
    team/launch.cpp
    team/supervisor.cpp
    team/team.cpp)
add_library(reverie_base STATIC ${base_sources})
target_include_directories(reverie_base PUBLIC . ../include
                                        PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(reverie_base PUBLIC fmt::fmt nlohmann_json::nlohmann_json ZLIB::ZLIB
                                   PRIVATE GIF::GIF PNG::PNG yaml-cpp::yaml-cpp
                                           Threads::Threads ${CMAKE_DL_LIBS})
set_source_files_properties(team/supervisor.cpp PROPERTIES COMPILE_DEFINITIONS
                                                           REVERIE_MPIEXEC="${MPIEXEC_EXECUTABLE}")

if(REVERIE_MPI)
  add_library(reverie_mpi MODULE team/mpi.cpp)
  target_include_directories(reverie_mpi PRIVATE .)
  target_link_libraries(reverie_mpi PRIVATE MPI::MPI_CXX)
  add_private_module(reverie_mpi)
  add_dependencies(reverie_base reverie_mpi)
endif()

compile_together(reverie_base)

add_subdirectory(data)

set(deploy_sources
    deploy/acting.cpp
    deploy/blueprint.cpp
    deploy/edges.cpp
    deploy/graph.cpp
    deploy/layers.cpp
    deploy/onnx.cpp
    deploy/pilot.cpp
    deploy/runner.cpp)
add_library(reverie_deploy STATIC ${deploy_sources})
target_link_libraries(reverie_deploy PUBLIC reverie_data PRIVATE reverie_kernels)
compile_together(reverie_deploy)

set(torch_sources
    nn/action_layout.cpp
    nn/activation.cpp
    nn/arena.cpp
    nn/call.cpp
    nn/capture.cpp
    nn/categorical.cpp
    nn/compute.cpp
    nn/convolution.cpp
    nn/device.cpp
    nn/fused.cpp
    nn/gate.cpp
    nn/gpu_math.cpp
    nn/image_coders.cpp
    nn/layers.cpp
    nn/linear.cpp
    nn/module.cpp
    nn/norm.cpp
    nn/normal.cpp
    nn/observation.cpp
    nn/optimizer.cpp
    nn/precision.cpp
    nn/product.cpp
    nn/repeats.cpp
    nn/restart.cpp
    nn/tensor.cpp
    nn/term.cpp
    nn/twohot.cpp
    agents/registry.cpp
    cloning/cloning.cpp
    cloning/learner.cpp
    cloning/network.cpp
    dreamer/actor.cpp
    dreamer/behavior.cpp
    dreamer/coders.cpp
    dreamer/cost.cpp
    dreamer/curiosity.cpp
    dreamer/dream.cpp
    dreamer/dreamer.cpp
    dreamer/dynamics.cpp
    dreamer/learner.cpp
    dreamer/learner_metrics.cpp
    dreamer/policy.cpp
    dreamer/returns.cpp
    dreamer/translator.cpp
    dreamer/world_model.cpp)
add_library(reverie_torch STATIC ${torch_sources})
target_link_libraries(reverie_torch PUBLIC reverie_base reverie_kernels LibTorch::LibTorch
                                    PRIVATE OpenMP::OpenMP_CXX)
target_precompile_headers(reverie_torch PRIVATE nn/tensor.h)
# libtorch's RecordFunction has another layout without NDEBUG.
target_compile_definitions(reverie_torch PUBLIC NDEBUG)
if(REVERIE_CUDA)
  target_sources(reverie_torch PRIVATE nn/cuda.cpp)
  target_link_libraries(reverie_torch PRIVATE LibTorch::CUDA $<TARGET_NAME_IF_EXISTS:reverie_cuda>)
  set_source_files_properties(nn/cuda.cpp PROPERTIES COMPILE_DEFINITIONS
                                                     REVERIE_CUDA_KERNELS=$<TARGET_EXISTS:reverie_cuda>)
else()
  target_sources(reverie_torch PRIVATE nn/without_cuda.cpp)
endif()
compile_together(reverie_torch)

set(run_sources
    run/bench.cpp
    run/briefing.cpp
    run/check_env.cpp
    run/checkpoint.cpp
    run/checkpointer.cpp
    run/collector.cpp
    run/data_sets.cpp
    run/dreams.cpp
    run/episode.cpp
    run/evaluation.cpp
    run/evaluator.cpp
    run/experience.cpp
    run/export.cpp
    run/inspect.cpp
    run/journal.cpp
    run/logger.cpp
    run/loop.cpp
    run/offline_feed.cpp
    run/online_feed.cpp
    run/origin.cpp
    run/opening.cpp
    run/placement.cpp
    run/plan.cpp
    run/report.cpp
    run/rllib_import.cpp
    run/rllib_weights.cpp
    run/resuming.cpp
    run/run_folder.cpp
    run/session.cpp
    run/setup.cpp
    run/shelf.cpp
    run/stop.cpp
    run/stored_run.cpp
    run/task.cpp
    run/training_state.cpp
    run/trust.cpp)
add_library(reverie_run STATIC ${run_sources})
target_link_libraries(reverie_run PUBLIC reverie_deploy PRIVATE reverie_torch)
compile_together(reverie_run)

set(front_sources
    cli/arguments.cpp
    cli/command_line.cpp
    cli/commands.cpp
    cli/data_commands.cpp
    cli/exchange_commands.cpp
    cli/learners.cpp
    library/training.cpp)
add_library(reverie_front STATIC ${front_sources})
target_link_libraries(reverie_front PUBLIC reverie_run PRIVATE CLI11::CLI11)
compile_together(reverie_front)
set_source_files_properties(cli/command_line.cpp PROPERTIES COMPILE_DEFINITIONS
                                                            REVERIE_VERSION="${PROJECT_VERSION}")

# All that needs libtorch. The command and the library load it when they need it.
add_library(reverie_engine MODULE library/engine.cpp)
target_link_libraries(reverie_engine PRIVATE reverie_front)
add_private_module(reverie_engine)

add_library(reverie_loader STATIC library/loader.cpp)
target_link_libraries(reverie_loader PRIVATE reverie_base)
target_compile_definitions(reverie_loader PRIVATE REVERIE_LIBTORCH="${LibTorch_VERSION}")
add_dependencies(reverie_loader reverie_engine)

add_executable(reverie cli/main.cpp)
target_link_libraries(reverie PRIVATE reverie_loader reverie_base)
install_binary(reverie bin)

add_library(reverie_library SHARED library/policy.cpp library/trainer.cpp)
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
add_dependencies(reverie_library reverie) # It starts the command for several learners.
