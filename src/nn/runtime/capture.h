#pragma once

#include <functional>
#include <vector>

/// The CPU's counterpart of a CUDA graph. A small model spends half of an update on autograd, views
/// and allocation, which come out the same every time. A capture keeps only the arithmetic.
namespace reverie::nn {

/// Runs `work`. The result runs its operations again, on the same memory and to the same bits.
/// It is empty if that cannot be promised, as when `work` has read a value back.
std::function<void()> capture_on_cpu(const std::function<void()>& work);

/// One thread's share of a kernel. It holds addresses, and no tensors.
using Task = std::function<void()>;

bool is_capturing();
/// libtorch's operators are captured by themselves, but a kernel has to be added.
void add_to_capture(std::vector<Task> side_by_side);

}  // namespace reverie::nn
