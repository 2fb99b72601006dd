#include <sys/resource.h>

#include "nn/testing.h"

namespace reverie::testing {
namespace {

TEST(Arena, ReusesFreedMemoryForOtherSizes) {
  const nn::KernelScope scope(Kernels::kFused);
  constexpr int64_t kCount = 16 << 20;  // Far above the size at which malloc maps fresh pages.
  const auto faults = [] {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_minflt;
  };
  const void* start = nullptr;
  {
    const Tensor first = at::zeros({kCount});
    const Tensor second = at::zeros({kCount});
    start = first.const_data_ptr();
  }
  const int64_t before = faults();
  EXPECT_EQ(at::zeros({2 * kCount}).const_data_ptr(), start);
  EXPECT_LT(faults() - before, 32);  // Fresh memory takes 64 even in huge pages.
}

TEST(Arena, LiveTensorsNeverOverlapAndOutliveTheScope) {
  Rng rng(0);
  std::vector<Tensor> live(40);
  const auto is_intact = [&](int64_t slot) {
    return !live[slot].defined() || number((live[slot] != slot).sum()) == 0;
  };
  {
    const nn::KernelScope scope(Kernels::kFused);
    for (int i = 0; i < 2000; ++i) {
      const int64_t slot = rng.below(std::ssize(live));
      ASSERT_TRUE(is_intact(slot));
      live[slot] = at::full({1 + rng.below(50'000)}, slot, at::kInt);
    }
  }
  for (int64_t slot = 0; slot < std::ssize(live); ++slot) EXPECT_TRUE(is_intact(slot));
}

}  // namespace
}  // namespace reverie::testing
