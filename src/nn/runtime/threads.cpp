#include "nn/runtime/threads.h"

#include <ATen/Parallel.h>
#include <omp.h>

#include <exception>
#include <utility>

#include "nn/runtime/compute.h"

namespace reverie::nn {
namespace {

thread_local int64_t kept_threads = 0;  // The thread count, inside a SerialOperators scope.

}  // namespace

int64_t kernel_threads() { return kept_threads > 0 ? kept_threads : at::get_num_threads(); }

void on_kernel_threads(int64_t most, const std::function<void()>& work) {
  const auto threads = static_cast<int>(kernel_threads());
  if (most == 1 || threads == 1) return work();
  std::exception_ptr failure;
  // Always start the whole team, because OpenMP may destroy the threads that a smaller team omits.
#pragma omp parallel num_threads(threads)
  try {
    if (omp_get_thread_num() < most) work();
  } catch (const std::exception&) {
#pragma omp critical
    failure = std::current_exception();
  }
  if (failure) std::rethrow_exception(failure);
}

SerialOperators::SerialOperators()
    : outer_(std::exchange(kept_threads, kernel_threads())),
      openmp_threads_(at::get_num_threads()) {
  work_alone();
}

SerialOperators::~SerialOperators() {
  omp_set_num_threads(openmp_threads_);
  kept_threads = outer_;
}

}  // namespace reverie::nn
