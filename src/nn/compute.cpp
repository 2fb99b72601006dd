#include "nn/compute.h"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <c10/core/InferenceMode.h>
#include <caffe2/core/common.h>
#include <dlfcn.h>
#include <omp.h>
#include <torch/version.h>

#include "core/stopwatch.h"
#include "nn/arena.h"
#include "nn/product.h"

namespace reverie::nn {
namespace {

thread_local Kernels current = Kernels::kPlain;

void select(Kernels kernels) {
  if (kernels == current) return;
  current = kernels;
  const bool fused = kernels == Kernels::kFused;
  use_arena(fused);
  at::parallel_for(0, at::get_num_threads(), 1,
                   [&](int64_t, int64_t) { at::Context::setFlushDenormal(fused); });
}

}  // namespace

KernelScope::KernelScope(Kernels kernels) : outer_(current) { select(kernels); }

KernelScope::~KernelScope() { select(outer_); }

Kernels current_kernels() { return current; }

struct GuestScope::Modes {
  c10::InferenceMode inference{false};  // Also turns gradients on.
  c10::impl::ExcludeDispatchKeyGuard autocast{c10::autocast_dispatch_keyset};
};

GuestScope::GuestScope(std::optional<int64_t> threads)
    : modes_(std::make_unique<Modes>()), threads_(at::get_num_threads()) {
  // Setting the number empties libtorch's caches, even if it stays the same.
  if (threads && *threads != threads_) set_threads(*threads);
}

GuestScope::~GuestScope() {
  if (at::get_num_threads() != threads_) set_threads(threads_);
}

std::string loaded_libtorch() {
  const auto& options = caffe2::GetBuildOptions();
  return options.contains("TORCH_VERSION") ? options.at("TORCH_VERSION") : TORCH_VERSION;
}

void set_threads(int64_t count) { at::set_num_threads(static_cast<int>(count)); }

void work_alone() {
  // libtorch sets a thread up at its first use, and does so again for the code in its headers.
  at::get_num_threads();
  at::internal::lazy_init_num_threads();
  omp_set_num_threads(1);
}

void let_idle_threads_spin(bool spin) {
  // Only LLVM's and Intel's OpenMP have this.
  static const auto set = reinterpret_cast<void (*)(int)>(dlsym(RTLD_DEFAULT, "kmp_set_blocktime"));
  static const auto get = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "kmp_get_blocktime"));
  if (set == nullptr || get == nullptr) return;
  static const int usual = get();
  set(spin ? usual : 0);
}

double measure_product_rate() {
  constexpr int64_t kSide = 512;
  const Tensor x = at::full({kSide, kSide}, 1, at::kFloat);
  const Tensor y = at::zeros({kSide, kSide}, at::kFloat);
  double best = std::numeric_limits<double>::max();
  for (int trial = 0; trial < 20; ++trial) {
    const Stopwatch clock;
    multiply(x, x, y);
    best = std::min(best, clock.seconds());
  }
  return 2.0 * kSide * kSide * kSide / best;
}

}  // namespace reverie::nn
