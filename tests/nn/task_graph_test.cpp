#include "nn/runtime/task_graph.h"

#include <gtest/gtest.h>

#include <chrono>
#include <future>
#include <numeric>
#include <random>
#include <span>
#include <thread>

namespace reverie::nn {
namespace {

using Cells = std::span<uint64_t>;

void on_four_threads(int64_t /*most*/, const std::function<void()>& work) {
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) thread = std::jthread(work);
}

Extent extent(Cells cells, bool is_written) {
  return {.begin = cells.data(), .end = cells.data() + cells.size(), .is_written = is_written};
}

/// Mixes `from` into every second cell of `to`, in a way that shows any change of order.
Task mixing(Cells from, Cells to, size_t parity) {
  const auto work = [=] {
    const uint64_t sum = std::accumulate(from.begin(), from.end(), uint64_t{1});
    std::this_thread::yield();
    for (size_t i = parity; i < to.size(); i += 2) to[i] = to[i] * 6364136223846793005 + sum;
  };
  return {.work = work, .extents = {extent(from, false), extent(to, true)}};
}

TEST(TaskGraph, GivesTheResultOfTheOrderThatTasksCameIn) {
  for (uint32_t seed = 0; seed < 20; ++seed) {
    std::mt19937 random(seed);
    std::vector<uint64_t> memory(200);
    const auto some = [&](size_t half) {
      return Cells(memory).subspan(100 * half + random() % 88, random() % 12);
    };
    std::vector<Task> in_order;
    TaskGraph graph;
    for (int i = 0; i < 200; ++i) {
      const size_t half = random() % 2;
      const Cells to = some(half);
      const std::vector<Task> pair = {mixing(some(1 - half), to, 0), mixing(some(1 - half), to, 1)};
      in_order.insert(in_order.end(), pair.begin(), pair.end());
      graph.add(pair);
    }
    for (const Task& task : in_order) task.work();
    const std::vector<uint64_t> expected = memory;
    for (int run = 0; run < 4; ++run) {
      std::ranges::fill(memory, 0);
      graph.run(on_four_threads);
      ASSERT_EQ(memory, expected) << "seed " << seed;
    }
  }
}

TEST(TaskGraph, TasksThatOnlyReadTheSameMemoryRunAtOnce) {
  std::vector<uint64_t> memory(3);
  const Cells cells(memory);
  std::promise<void> second_has_run;
  std::future_status seen{};
  TaskGraph graph;
  graph.add(
      {{.work = [&] { seen = second_has_run.get_future().wait_for(std::chrono::seconds(20)); },
        .extents = {extent(cells.first(1), false), extent(cells.subspan(1, 1), true)}}});
  graph.add({{.work = [&] { second_has_run.set_value(); },
              .extents = {extent(cells.first(1), false), extent(cells.last(1), true)}}});
  graph.run(on_four_threads);
  EXPECT_EQ(seen, std::future_status::ready);
}

TEST(TaskGraph, AFailureReachesTheCallerAndSparesTheNextRun) {
  std::vector<uint64_t> memory(1);
  bool fails = true;
  TaskGraph graph;
  graph.add({{.work = [&] { memory.at(fails ? 1 : 0) = 1; }, .extents = {extent(memory, true)}}});
  graph.add({{.work = [&] { memory[0] += 2; }, .extents = {extent(memory, true)}}});
  EXPECT_THROW(graph.run(on_four_threads), std::out_of_range);
  EXPECT_EQ(memory[0], 0);
  fails = false;
  graph.run(on_four_threads);
  EXPECT_EQ(memory[0], 3);
}

}  // namespace
}  // namespace reverie::nn
