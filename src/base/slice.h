#pragma once

#include <cstdint>

namespace reverie {

/// A range of `count` consecutive indices.
struct Slice {
  int64_t first = 0;
  int64_t count = 0;

  bool holds(int64_t index) const { return index >= first && index < first + count; }
};

/// Splits `total` items into `parts` slices whose lengths differ by at most one, and returns slice
/// number `part`.
inline Slice slice_of(int64_t total, int64_t part, int64_t parts) {
  const int64_t first = total * part / parts;
  return {.first = first, .count = total * (part + 1) / parts - first};
}

}  // namespace reverie
