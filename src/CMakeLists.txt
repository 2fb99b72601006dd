# One library for each group of layers; docs/architecture.md says what each folder holds.

set(kernel_sources
    kernels/adam.cpp
    kernels/norm.cpp
    kernels/one_hot.cpp
    kernels/product.cpp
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

include(Embed)
embed(presets.inc presets yaml quick cartpole pendulum frozenlake-2x2 frozenlake-4x4 atari-100k
      atari-200m dmc-vision adroit-xl clone pendulum-bc)
embed(worker.inc worker py boot reverie_spaces reverie_suites reverie_loading reverie_worker)
set(base_sources
    core/archive.cpp
    core/array.cpp
    core/base64.cpp
    core/canvas.cpp
    core/config.cpp
    core/config_io.cpp
    core/errors.cpp
    core/files.cpp
    core/json.cpp
    core/layout.cpp
    core/machine.cpp
    core/presets.cpp
    core/random.cpp
    core/safetensors.cpp
    core/scope.cpp
    core/setting.cpp
    core/settings.cpp
    core/space.cpp
    core/spawn.cpp
    core/yaml.cpp
    env/actions.cpp
    env/built_in.cpp
    env/cart_pole.cpp
    env/frozen_lake.cpp
    env/gymnasium.cpp
    env/pendulum.cpp
    env/pool.cpp
    env/process.cpp
    env/recall.cpp
    env/worker.cpp
    replay/disk.cpp
    replay/replay.cpp
    replay/stream.cpp
    replay/tape.cpp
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
target_include_directories(reverie_base PUBLIC . PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(reverie_base PUBLIC fmt::fmt nlohmann_json::nlohmann_json ZLIB::ZLIB
                                   PRIVATE GIF::GIF PNG::PNG yaml-cpp::yaml-cpp
                                           Threads::Threads ${CMAKE_DL_LIBS})
set_source_files_properties(team/supervisor.cpp PROPERTIES COMPILE_DEFINITIONS
                                                           REVERIE_MPIEXEC="${MPIEXEC_EXECUTABLE}")

if(REVERIE_MPI)
  add_library(reverie_mpi MODULE team/mpi.cpp)
  target_include_directories(reverie_mpi PRIVATE .)
  target_link_libraries(reverie_mpi PRIVATE MPI::MPI_CXX)
  set_target_properties(reverie_mpi PROPERTIES LIBRARY_OUTPUT_DIRECTORY
                                               ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  add_dependencies(reverie_base reverie_mpi)
endif()

add_subdirectory(data)

set(torch_sources
    nn/action_layout.cpp
    nn/activation.cpp
    nn/arena.cpp
    nn/categorical.cpp
    nn/compute.cpp
    nn/convolution.cpp
    nn/device.cpp
    nn/fused.cpp
    nn/image_coders.cpp
    nn/layers.cpp
    nn/linear.cpp
    nn/module.cpp
    nn/norm.cpp
    nn/observation.cpp
    nn/optimizer.cpp
    nn/precision.cpp
    nn/product.cpp
    nn/tensor.cpp
    nn/twohot.cpp
    cloning/cloning.cpp
    cloning/learner.cpp
    cloning/network.cpp
    dreamer/actor.cpp
    dreamer/behavior.cpp
    dreamer/coders.cpp
    dreamer/cost.cpp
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
if(REVERIE_CUDA)
  target_sources(reverie_torch PRIVATE nn/cuda.cpp)
  target_link_libraries(reverie_torch PRIVATE LibTorch::CUDA)
else()
  target_sources(reverie_torch PRIVATE nn/without_cuda.cpp)
endif()

set(run_sources
    run/bench.cpp
    run/briefing.cpp
    run/check_env.cpp
    run/checkpoint.cpp
    run/collector.cpp
    run/data_sets.cpp
    run/dreams.cpp
    run/episode.cpp
    run/evaluation.cpp
    run/evaluator.cpp
    run/inspect.cpp
    run/journal.cpp
    run/offline_feed.cpp
    run/online_feed.cpp
    run/placement.cpp
    run/plan.cpp
    run/report.cpp
    run/run_folder.cpp
    run/setup.cpp
    run/shelf.cpp
    run/stop.cpp
    run/train.cpp
    run/trainer.cpp
    run/training_state.cpp)
add_library(reverie_run STATIC ${run_sources})
target_link_libraries(reverie_run PUBLIC reverie_data PRIVATE reverie_torch)

set(cli_sources
    cli/arguments.cpp
    cli/commands.cpp
    cli/data_commands.cpp
    cli/learners.cpp
    cli/main.cpp)
add_executable(reverie ${cli_sources})
target_link_libraries(reverie PRIVATE reverie_run CLI11::CLI11)
target_compile_definitions(reverie PRIVATE REVERIE_VERSION="${PROJECT_VERSION}")
