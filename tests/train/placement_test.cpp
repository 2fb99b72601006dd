#include "train/placement.h"

#include <gtest/gtest.h>

#include "base/errors.h"

namespace reverie {
namespace {

TEST(Placement, AnAgentFromAGpuCanBeLookedAtHereButNotTrainedAsItWas) {
  Config stored;
  stored.device = "cuda:3";
  stored.kernels = "cuda";
  stored.precision = "tf32";
  EXPECT_THROW(check_gpu_settings(stored, /*has_gpu=*/false), InputError);
  const Config here = for_this_machine(stored);
  EXPECT_NO_THROW(check_gpu_settings(here, choose_gpu(here.device, {}).has_value()));
}

}  // namespace
}  // namespace reverie
