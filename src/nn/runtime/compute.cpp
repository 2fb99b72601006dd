#include "nn/runtime/compute.h"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <c10/core/InferenceMode.h>
#include <caffe2/core/common.h>
#include <dlfcn.h>
#include <omp.h>
#include <torch/version.h>

#include <utility>

#include "base/stopwatch.h"
#include "nn/ops/matmul.h"
#include "nn/runtime/arena.h"

namespace reverie::nn {
namespace {

thread_local Kernels active_kernels = Kernels::kPlain;

bool flushes_denormals() {
  volatile float least = std::numeric_limits<float>::min();
  least = least / 2;
  return least == 0;
}

/// Sets denormal flushing in the calling thread (entry 0) and in each of its workers. Returns the
/// previous settings.
std::vector<uint8_t> exchange_flushing(const std::vector<uint8_t>& wanted) {
  std::vector<uint8_t> before(wanted.size());
  at::parallel_for(0, std::ssize(wanted), 1, [&](int64_t i, int64_t) {
    before[i] = flushes_denormals() ? 1 : 0;
    at::Context::setFlushDenormal(wanted[i] == 1);
  });
  at::Context::setFlushDenormal(wanted[0] == 1);  // LLVM's OpenMP has reset this thread's flag.
  return before;
}

/// These set and get how long idle threads spin, in milliseconds. Only LLVM's and Intel's OpenMP
/// have them.
const auto set_spin_time =
    reinterpret_cast<void (*)(int)>(dlsym(RTLD_DEFAULT, "kmp_set_blocktime"));
const auto spin_time = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "kmp_get_blocktime"));

}  // namespace

KernelScope::KernelScope(Kernels kernels) : outer_(std::exchange(active_kernels, kernels)) {
  const bool fused = kernels != Kernels::kPlain;
  use_arena(fused);
  flushed_ = exchange_flushing(std::vector<uint8_t>(at::get_num_threads(), fused ? 1 : 0));
}

KernelScope::~KernelScope() {
  active_kernels = outer_;
  use_arena(outer_ != Kernels::kPlain);
  exchange_flushing(flushed_);
}

Kernels current_kernels() { return active_kernels; }

struct HostTorchGuard::Modes {
  c10::InferenceMode inference{false};  // Also turns gradients on.
  c10::impl::ExcludeDispatchKeyGuard autocast{c10::autocast_dispatch_keyset};
  int openmp_threads = omp_get_max_threads();  // Read before libtorch's first use changes it.
  int threads = at::get_num_threads();
  int spin = spin_time == nullptr ? 0 : spin_time();
};

HostTorchGuard::HostTorchGuard(std::optional<int64_t> threads) : modes_(std::make_unique<Modes>()) {
  // Setting the thread count empties libtorch's caches, even if the count does not change.
  if (threads && *threads != modes_->threads) set_threads(*threads);
}

HostTorchGuard::~HostTorchGuard() {
  if (at::get_num_threads() != modes_->threads) set_threads(modes_->threads);
  omp_set_num_threads(modes_->openmp_threads);
  if (spin_time != nullptr && spin_time() != modes_->spin) set_spin_time(modes_->spin);
}

std::string loaded_libtorch() {
  const auto& options = caffe2::GetBuildOptions();
  return options.contains("TORCH_VERSION") ? options.at("TORCH_VERSION") : TORCH_VERSION;
}

void set_threads(int64_t count) { at::set_num_threads(static_cast<int>(count)); }

void work_alone() {
  // libtorch sets a thread's OpenMP count at its first use, and again at the first use of the code
  // in its headers. Trigger both now, so that neither overrides the count later.
  at::get_num_threads();
  at::internal::lazy_init_num_threads();
  omp_set_num_threads(1);
}

void let_idle_threads_spin(bool spin) {
  if (spin_time == nullptr) return;
  static const int usual = spin_time();
  set_spin_time(spin ? usual : 0);
}

double measure_product_rate() {
  constexpr int64_t kSide = 512;
  const Tensor x = at::full({kSide, kSide}, 1, at::kFloat);
  const Tensor y = at::zeros({kSide, kSide}, at::kFloat);
  double best = std::numeric_limits<double>::max();
  for (int trial = 0; trial < 20; ++trial) {
    const Stopwatch clock;
    matmul(x, x, y);
    best = std::min(best, clock.seconds());
  }
  return 2.0 * kSide * kSide * kSide / best;
}

}  // namespace reverie::nn
