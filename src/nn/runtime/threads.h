#pragma once

#include <cstdint>
#include <functional>

/// The threads that our kernels run on, which are those of libtorch's OpenMP.
namespace reverie::nn {

int64_t kernel_threads();

/// Runs `work` on up to `most` of them at once.
void on_kernel_threads(int64_t most, const std::function<void()>& work);

/// While this lives, each of libtorch's operators stays on one thread, and our kernels keep theirs.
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
