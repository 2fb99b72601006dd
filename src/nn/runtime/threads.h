#pragma once

#include <cstdint>
#include <functional>

/// The kernels run on libtorch's OpenMP threads.
namespace reverie::nn {

int64_t kernel_threads();

/// Runs `work` on up to `most` kernel threads at once.
void on_kernel_threads(int64_t most, const std::function<void()>& work);

/// While this object exists, each libtorch operator runs on one thread. Reverie's kernels still use
/// all the threads.
class SerialOperators {
 public:
  SerialOperators();
  ~SerialOperators();
  SerialOperators(const SerialOperators&) = delete;
  SerialOperators& operator=(const SerialOperators&) = delete;

 private:
  int64_t outer_;
  int openmp_threads_;
};

}  // namespace reverie::nn
