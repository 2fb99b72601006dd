#include "kernels/one_lane.h"

namespace reverie::testing {
namespace {

struct OneLane {
  static float sum(float x) { return x; }
  static float max(float x) { return x; }

  int team;
  int index = 0;
  int count = 1;
};

}  // namespace

void run_on_one_lane(const kernels::cuda::Kernel& kernel) {
  std::visit(
      [](const auto& call) {
        for (int team = 0; team < call.grid.teams; ++team) run_lane(call, OneLane{team});
      },
      kernel.call);
}

}  // namespace reverie::testing
