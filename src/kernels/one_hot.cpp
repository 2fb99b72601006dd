#include "kernels/one_hot.h"

#include <algorithm>
#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/one_hot.cpp"
#include <hwy/foreach_target.h>

#include "kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace reverie::kernels::HWY_NAMESPACE {
namespace {

/// Gathers `Count` vectors of columns from `at` onwards, with the running sums in registers.
template <size_t Count>
HWY_INLINE void gather_columns(Classes classes, In table, auto at, Out sums, bool add) {
  const size_t run = table.count / classes.width;
  for (size_t i = 0; i < classes.count; ++i) {
    std::array<Vec, Count> totals;
    for (size_t v = 0; v < Count; ++v) totals[v] = add ? at.load(sums[i] + v * kLanes) : all(0);
    for (size_t k = 0; k < classes.width; ++k) {
      if (classes[i][k] < 0) continue;
      const float* row = table[k * run + classes[i][k]];
      for (size_t v = 0; v < Count; ++v) totals[v] += at.load(row + v * kLanes);
    }
    for (size_t v = 0; v < Count; ++v) at.store(totals[v], sums[i] + v * kLanes);
  }
}

void gather_sum(Classes classes, In table, Out sums, bool add) {
  size_t done = 0;
  for (; done + 8 * kLanes <= table.width; done += 8 * kLanes) {
    gather_columns<8>(classes, table, Whole{done}, sums, add);
  }
  for (; done + 4 * kLanes <= table.width; done += 4 * kLanes) {
    gather_columns<4>(classes, table, Whole{done}, sums, add);
  }
  for (; done < table.width; done += kLanes) {
    gather_columns<1>(classes, table, Tail{done, std::min(kLanes, table.width - done)}, sums, add);
  }
}

void scatter_add(Classes classes, In values, size_t begin, size_t end, Out table) {
  constexpr size_t kTile = 128;  // Rows of `values` that stay in cache across the categoricals.
  const size_t run = table.count / classes.width;
  for (size_t tile = 0; tile < classes.count; tile += kTile) {
    for (size_t k = begin; k < end; ++k) {
      for (size_t i = tile; i < std::min(tile + kTile, classes.count); ++i) {
        if (classes[i][k] < 0) continue;
        float* row = table[k * run + classes[i][k]];
        const float* value = values[i];
        across(table.width,
               [&](auto at) HWY_ATTR { at.store(at.load(row) + at.load(value), row); });
      }
    }
  }
}

}  // namespace
}  // namespace reverie::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace reverie::kernels {

HWY_EXPORT(gather_sum);
HWY_EXPORT(scatter_add);

void gather_sum(Classes classes, In table, Out sums, bool add) {
  HWY_DYNAMIC_DISPATCH(gather_sum)(classes, table, sums, add);
}

void scatter_add(Classes classes, In values, size_t begin, size_t end, Out table) {
  HWY_DYNAMIC_DISPATCH(scatter_add)(classes, values, begin, end, table);
}

}  // namespace reverie::kernels
#endif
