#pragma once

#include <zlib.h>

#include <cstdint>
#include <span>

#include "base/array.h"

namespace reverie {

/// Returns the CRC-32 of `bytes`, continuing from the checksum `before`.
inline int64_t checksum(std::span<const std::byte> bytes, int64_t before = 0) {
  if (bytes.empty()) return before;
  return static_cast<int64_t>(
      crc32_z(before, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

/// Returns a checksum of the names and the values, independent of their layout in a file.
inline int64_t checksum_of(const Arrays& arrays) {
  int64_t sum = 0;
  for (const auto& [name, array] : arrays)
    sum = checksum(array.bytes(), checksum(std::as_bytes(std::span(name)), sum));
  return sum;
}

}  // namespace reverie
