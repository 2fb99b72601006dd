#include "kernels/one_lane.h"

namespace reverie::testing {
namespace {

template <class OwnColumn>
struct OneLane {
  using Column = OwnColumn;

  static float sum(float x) { return x; }
  static float max(float x) { return x; }

  int team;
  int64_t last_round;
  int index = 0;
  int count = 1;
};

}  // namespace

void run_on_one_lane(const kernels::cuda::Kernel& kernel) {
  std::visit(
      [](const auto& call) {
        kernels::cuda::with_column(call, [&]<class Column>(Column) {
          for (int team = 0; team < call.grid.teams; ++team)
            run_lane(call, OneLane<Column>{team, call.grid.rows - call.grid.teams});
        });
      },
      kernel.call);
}

}  // namespace reverie::testing
