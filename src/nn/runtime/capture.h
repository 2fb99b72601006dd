#pragma once

#include <functional>
#include <vector>

#include "nn/runtime/task_graph.h"

/// The CPU's counterpart of a CUDA graph. Autograd, views and allocations are the same in every
/// update. So a capture keeps only the arithmetic, as a graph of tasks that the threads share.
namespace reverie::nn {

/// Runs `work`, and returns a function that repeats its operations on the same memory, with bitwise
/// identical results. The function is empty if that cannot be guaranteed, for example because
/// `work` read a tensor's value.
std::function<void()> capture_on_cpu(const std::function<void()>& work);

bool is_capturing();
/// Adds a kernel's tasks to the active capture. libtorch's operators are captured automatically.
void add_to_capture(std::vector<Task> side_by_side);

/// Hints that the following work can run in parallel with the earlier work. A capture then gives
/// the following work separate memory, if that costs little.
void start_branch();

/// The timings of the capture that the calling thread repeated last.
struct RepeatTimes {
  TaskGraph::Times tasks;
  double seconds = 0;  // Wall-clock time.
};
RepeatTimes latest_repeat();

}  // namespace reverie::nn
