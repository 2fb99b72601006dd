#pragma once

#include <functional>
#include <vector>

#include "nn/runtime/task_graph.h"

/// The CPU's counterpart of a CUDA graph. Autograd, views and allocation come out the same in every
/// update, so a capture keeps only the arithmetic, as a graph of tasks that the threads share.
namespace reverie::nn {

/// Runs `work`. The result runs its operations again, on the same memory and to the same bits.
/// It is empty if that cannot be promised, as when `work` has read a value back.
std::function<void()> capture_on_cpu(const std::function<void()>& work);

bool is_capturing();
/// libtorch's operators are captured by themselves, but a kernel has to be added.
void add_to_capture(std::vector<Task> side_by_side);

/// A hint that the work from here on can run beside the work before it. A capture then gives it
/// other memory, as far as that costs little.
void start_branch();

/// Of the capture that the calling thread has repeated last.
struct RepeatTimes {
  TaskGraph::Times tasks;
  double seconds = 0;  // By the clock.
};
RepeatTimes latest_repeat();

}  // namespace reverie::nn
