#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <string>

/// A minimal protocol buffer encoder. libtorch loads its own protobuf library, and a second one can
/// crash the process. A message is the concatenation of its fields.
namespace reverie::protobuf {

template <class T>
std::string raw(T value) {
  const auto bytes = std::bit_cast<std::array<char, sizeof(T)>>(value);
  return {bytes.begin(), bytes.end()};
}

inline std::string varint(uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes + static_cast<char>(value);
}

inline std::string field(int number, int64_t value) { return varint(number << 3) + varint(value); }
inline std::string field(int number, double value) { return varint(number << 3 | 1) + raw(value); }
inline std::string field(int number, float value) { return varint(number << 3 | 5) + raw(value); }
inline std::string field(int number, const std::string& bytes) {
  return varint(number << 3 | 2) + varint(bytes.size()) + bytes;
}

}  // namespace reverie::protobuf
