#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#ifdef __CUDACC__
#define REVERIE_HOST_DEVICE __host__ __device__
#else
#define REVERIE_HOST_DEVICE
#endif

/// A GPU kernel is a struct of arguments, with a `grid` and a body for one row:
///
///     void operator()(const auto& lanes, int64_t row) const;
///
/// A team of lanes works on the row together. `lanes` gives this lane's `index`, their `count`, the
/// `team`'s number, and the `sum` and `max` of a value over the team, which all lanes must ask for
/// together. On a GPU the lanes are CUDA threads; the tests run the same bodies on the CPU.
///
/// A lane reads back only what it has written itself. There are no atomics, so a result has the
/// same bits every time.
namespace reverie::kernels::cuda {

constexpr int kMostLanes = 512;

/// How a kernel's rows are shared out. Team t takes rows t, t + teams, and so on.
struct Grid {
  Grid(int64_t row_count, int64_t width) : rows(row_count) {
    constexpr int64_t kThreads = 1 << 18;  // About as many as a large GPU runs at once.
    // A small launch waits for its slowest lane. A large one spends less on sums with fewer lanes.
    const int64_t columns_each = std::clamp<int64_t>(rows * width / kThreads, 1, 8);
    const auto wanted = std::clamp<uint64_t>(width / columns_each, 1, kMostLanes);
    lanes = static_cast<int>(std::bit_ceil(wanted));
    teams = static_cast<int>(std::clamp<int64_t>(rows, 1, kThreads / lanes));
  }

  int64_t rows;
  int teams;
  int lanes;  // A power of two.
};

/// One lane's whole part in a launch.
template <class Kernel, class Lanes>
REVERIE_HOST_DEVICE void run_lane(const Kernel& kernel, const Lanes& lanes) {
  for (int64_t row = lanes.team; row < kernel.grid.rows; row += kernel.grid.teams)
    kernel(lanes, row);
}

/// Calls `use(column)` for this lane's share of the columns.
template <class Lanes, class Use>
REVERIE_HOST_DEVICE void across(const Lanes& lanes, int width, const Use& use) {
  for (int column = lanes.index; column < width; column += lanes.count) use(column);
}

/// Of `term(column)` over all the columns.
template <class Lanes, class Term>
REVERIE_HOST_DEVICE float sum_across(const Lanes& lanes, int width, const Term& term) {
  float own = 0;
  across(lanes, width, [&](int column) { own += term(column); });
  return lanes.sum(own);
}

}  // namespace reverie::kernels::cuda
