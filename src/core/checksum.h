#pragma once

#include <zlib.h>

#include <cstdint>
#include <span>

namespace reverie {

/// CRC-32, going on from the checksum of what came `before`.
inline int64_t checksum(std::span<const std::byte> bytes, int64_t before = 0) {
  if (bytes.empty()) return before;
  return static_cast<int64_t>(
      crc32_z(before, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

}  // namespace reverie
