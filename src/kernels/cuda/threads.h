#pragma once

#include "kernels/cuda/lanes.h"

namespace reverie::kernels::cuda {

constexpr int kWarpSize = 32;

/// The mapping of teams to CUDA blocks. A team of up to one warp shares its block with other teams.
/// A larger team has its own block.
struct Blocks {
  explicit Blocks(const Grid& grid)
      : threads(grid.lanes > kWarpSize ? grid.lanes : 4 * kWarpSize),
        count((grid.teams * grid.lanes + threads - 1) / threads) {}

  int threads;
  int count;
};

/// Lanes that are CUDA threads. `Thread` supplies the CUDA primitives, so that tests can replace
/// them.
template <class Thread, class OwnColumn>
struct ThreadLanes {
  using Column = OwnColumn;

  /// `number` is the thread's index over all blocks.
  REVERIE_HOST_DEVICE ThreadLanes(const Grid& grid, int number, Thread own)
      : index(number % grid.lanes),
        count(grid.lanes),
        team(number / grid.lanes),
        last_round(grid.rows - grid.teams),
        thread(own) {
    const int first = (number - index) % kWarpSize;
    teammates = count >= kWarpSize ? ~0U : ((1U << count) - 1) << first;
  }

  REVERIE_HOST_DEVICE float sum(float x) const {
    return reduce(x, [](float a, float b) { return a + b; });
  }
  REVERIE_HOST_DEVICE float max(float x) const {
    return reduce(x, [](float a, float b) { return fmaxf(a, b); });
  }

  /// Combines `x` over the team. Every lane gets the same bits, so all lanes take the same branches
  /// afterwards.
  template <class Combine>
  REVERIE_HOST_DEVICE float reduce(float x, const Combine& combine) const {
    for (int step = 1; step < count && step < kWarpSize; step *= 2)
      x = combine(x, thread.shuffle_xor(teammates, x, step));
    if (count <= kWarpSize) return x;

    float* const of_warps = thread.shared_floats();
    thread.sync_block();  // Waits until all lanes have read the previous reduction.
    if (index % kWarpSize == 0) of_warps[index / kWarpSize] = x;
    thread.sync_block();
    x = of_warps[0];
    for (int warp = 1; warp < count / kWarpSize; ++warp) x = combine(x, of_warps[warp]);
    return x;
  }

  int index;
  int count;
  int team;
  int64_t last_round;  // Every row from this one on is its team's last.
  unsigned teammates;  // A mask of the team's lanes in this thread's warp.
  Thread thread;
};

/// Runs one CUDA thread's part of a launch.
template <class Column, class Kernel, class Thread>
REVERIE_HOST_DEVICE void run_thread(const Kernel& kernel, int number, Thread thread) {
  const ThreadLanes<Thread, Column> lanes(kernel.grid, number, thread);
  if (lanes.team < kernel.grid.teams) run_lane(kernel, lanes);
}

}  // namespace reverie::kernels::cuda
