#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <omp.h>

#include <thread>

#include "nn/testing.h"

namespace reverie::testing {
namespace {

/// The share of many products that are flushed to 0, over all the threads.
double flushed_share() {
  const Tensor tiny = at::full({1 << 20}, 1e-30F) * 1e-10F;
  return number((tiny.view(at::kInt) == 0).to(at::kFloat).mean());
}

void flush_denormals(bool flush) {
  at::Context::setFlushDenormal(flush);
  at::parallel_for(0, 2, 1, [&](int64_t, int64_t) { at::Context::setFlushDenormal(flush); });
}

TEST(KernelScope, FlushesDenormalsOnlyForFusedKernelsAndPutsTheCallersChoiceBack) {
  const nn::HostTorchGuard threads(2);
  for (const bool theirs : {true, false}) {
    flush_denormals(theirs);
    for (const Kernels kernels : {Kernels::kFused, Kernels::kPlain}) {
      {
        const nn::KernelScope scope(kernels);
        EXPECT_EQ(flushed_share(), kernels == Kernels::kFused ? 1 : 0);
      }
      EXPECT_EQ(flushed_share(), theirs ? 1 : 0);
    }
  }
}

// libtorch sets a thread's OpenMP up at its first use there.
TEST(HostTorchGuard, LeavesOpenMpToAThreadThatHasNotUsedLibtorch) {
  std::thread([] {
    omp_set_num_threads(7);
    {
      const nn::HostTorchGuard scope(1);
      EXPECT_EQ(omp_get_max_threads(), 1);
    }
    EXPECT_EQ(omp_get_max_threads(), 7);
  }).join();
}

}  // namespace
}  // namespace reverie::testing
