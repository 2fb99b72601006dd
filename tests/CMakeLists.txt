find_package(GTest REQUIRED)

set(base_tests
    base/cgroups_test.cpp
    config/config_test.cpp
    base/random_test.cpp
    data/dataset_test.cpp
    data/parsers_test.cpp
    spaces/action_units_test.cpp
    replay/replay_test.cpp
    replay/byte_log_test.cpp
    replay/hindsight_test.cpp
    replay/sequence_sampler_test.cpp)
add_executable(base_tests ${base_tests})
target_link_libraries(base_tests PRIVATE reverie_data GTest::gtest_main GTest::gmock)
target_include_directories(base_tests PRIVATE .)
target_compile_definitions(base_tests PRIVATE SEEDS="${CMAKE_CURRENT_SOURCE_DIR}/data/seeds")

# Needs Clang; `./dev fuzz` builds it.
add_executable(fuzz EXCLUDE_FROM_ALL data/fuzz.cpp)
target_include_directories(fuzz PRIVATE .)
target_link_libraries(fuzz PRIVATE reverie_data -fsanitize=fuzzer)

add_executable(acting_bench EXCLUDE_FROM_ALL ../bench/acting.cpp)
target_link_libraries(acting_bench PRIVATE reverie::reverie)

# This target exists for the linter. tests/docs builds the example as a user would.
add_executable(balance EXCLUDE_FROM_ALL ../examples/cpp/balance.cpp)
target_link_libraries(balance PRIVATE reverie::reverie)

add_library(one_lane STATIC kernels/one_lane.cpp)
target_include_directories(one_lane PUBLIC . ../src)
# These tests do not link libtorch, so that they can run under TSan.
add_executable(kernel_tests kernels/cuda_test.cpp nn/task_graph_test.cpp ../src/nn/runtime/task_graph.cpp)
target_link_libraries(kernel_tests PRIVATE one_lane GTest::gtest_main Threads::Threads)

set(torch_tests
    deploy/acting_test.cpp
    nn/arena_test.cpp
    nn/capture_test.cpp
    nn/compute_test.cpp
    nn/fused_test.cpp
    nn/gpu_test.cpp
    nn/optimizer_test.cpp
    nn/precision_test.cpp
    nn/pretend_gpu.cpp
    agents/dreamer/actor_test.cpp
    agents/dreamer/curiosity_test.cpp
    agents/dreamer/departures_test.cpp
    agents/dreamer/dream_test.cpp
    agents/dreamer/episode_end_test.cpp
    agents/dreamer/exploration_test.cpp
    agents/dreamer/host_reads_test.cpp
    agents/dreamer/launches_test.cpp
    agents/dreamer/networks_test.cpp
    agents/dreamer/parity_test.cpp
    agents/dreamer/policy_test.cpp
    agents/dreamer/projector_test.cpp
    agents/dreamer/recipe_test.cpp
    agents/dreamer/without_dreams_test.cpp)
add_executable(torch_tests ${torch_tests})
target_link_libraries(torch_tests PRIVATE reverie_torch reverie_deploy one_lane GTest::gtest_main
                                          OpenMP::OpenMP_CXX)
target_include_directories(torch_tests PRIVATE .)
target_precompile_headers(torch_tests PRIVATE nn/testing.h)
target_compile_definitions(torch_tests PRIVATE FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/agents/dreamer/fixtures")

if(REVERIE_MPI)
  add_executable(team_tests distributed/team_test.cpp)
  target_link_libraries(team_tests PRIVATE reverie_data reverie_torch GTest::gtest)
  target_include_directories(team_tests PRIVATE .)
  target_compile_options(team_tests PRIVATE -O0)
  add_test(NAME team_tests COMMAND ${MPIEXEC_EXECUTABLE} -n 2 $<TARGET_FILE:team_tests>)
  set_tests_properties(
    team_tests PROPERTIES LABELS slow PROCESSORS 2 TIMEOUT 1200
                          ENVIRONMENT "HYDRA_IFACE=lo;UCX_TLS=self,sm;FI_TCP_IFACE=lo")
endif()

add_executable(run_tests train/collector_test.cpp train/evaluation_test.cpp train/loop_test.cpp train/placement_test.cpp
                         train/real_time_test.cpp train/toy_algorithm.cpp train/toy_format_test.cpp)
target_link_libraries(run_tests PRIVATE reverie_run GTest::gtest_main GTest::gmock)
target_compile_definitions(run_tests PRIVATE PROBES="${CMAKE_CURRENT_SOURCE_DIR}/env/probes.py"
                                             BATCHES="${CMAKE_CURRENT_SOURCE_DIR}/env/batches.py")

# Lets the Python tests step a built-in environment and compare it with Gymnasium's.
add_executable(play_env env/play_env.cpp)
target_link_libraries(play_env PRIVATE reverie_base)

# Lets the Python tests crash the program, or simulate a limited or failing file system.
add_library(file_faults MODULE checkpoint/file_faults.cpp)
target_link_libraries(file_faults PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(file_faults PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Lets the Python tests compare a run's networks with RLlib's.
add_executable(watch_run train/watch_run.cpp)
target_link_libraries(watch_run PRIVATE reverie_run reverie_torch)

# Lets the Python tests compare parts of the 2025 recipe with NumPy.
add_executable(compute_parts agents/dreamer/compute_parts.cpp)
target_link_libraries(compute_parts PRIVATE reverie_torch)

add_executable(library_tests loader/library_test.cpp)
target_link_libraries(library_tests PRIVATE reverie::reverie GTest::gtest_main GTest::gmock)

foreach(target base_tests kernel_tests torch_tests run_tests library_tests play_env watch_run compute_parts)
  target_compile_options(${target} PRIVATE -O0)  # The tests spend their time in the libraries.
endforeach()
compile_together(base_tests)
compile_together(torch_tests)

# Run the cases in shards, because loading libtorch for each case would take longer than the case.
foreach(shard RANGE 5)
  add_test(NAME torch_tests_${shard} COMMAND torch_tests)
  set_tests_properties(torch_tests_${shard} PROPERTIES ENVIRONMENT
                                                       "GTEST_TOTAL_SHARDS=6;GTEST_SHARD_INDEX=${shard}")
endforeach()
foreach(target base_tests kernel_tests library_tests run_tests)
  add_test(NAME ${target} COMMAND ${target})
endforeach()
