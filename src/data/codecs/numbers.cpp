#include "data/codecs/numbers.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <numeric>

#include "base/errors.h"
#include "data/limits.h"

namespace reverie::data {
namespace {

template <class Stored, class Kept>
Array decode_as(std::string_view bytes, const Shape& shape, bool big_endian) {
  const int64_t needed = checked_bytes(shape, sizeof(Stored), kLargestRead);
  if (needed != std::ssize(bytes)) {
    throw InputError("an array of shape {} needs {} bytes, but has {}", shape, needed,
                     bytes.size());
  }
  Array array(dtype_of<Kept>(), shape);
  const char* next = bytes.data();
  for (Kept& value : array.values<Kept>()) {
    std::array<char, sizeof(Stored)> item{};
    std::memcpy(item.data(), next, item.size());
    if (big_endian) std::ranges::reverse(item);
    value = static_cast<Kept>(std::bit_cast<Stored>(item));  // NOLINT(bugprone-signed-char-misuse)
    next += item.size();
  }
  return array;
}

struct NumpyType {
  std::string_view code;
  Array (*decode)(std::string_view, const Shape&, bool);
};

constexpr auto kNumpyTypes = std::to_array<NumpyType>({
    {"f2", decode_as<_Float16, float>},
    {"f4", decode_as<float, float>},
    {"f8", decode_as<double, double>},
    {"i1", decode_as<int8_t, int64_t>},
    {"i2", decode_as<int16_t, int64_t>},
    {"i4", decode_as<int32_t, int64_t>},
    {"i8", decode_as<int64_t, int64_t>},
    {"u1", decode_as<uint8_t, uint8_t>},
    {"u2", decode_as<uint16_t, int64_t>},
    {"u4", decode_as<uint32_t, int64_t>},
    {"u8", decode_as<uint64_t, int64_t>},
    {"b1", decode_as<uint8_t, bool>},
});

}  // namespace

int64_t checked_bytes(const Shape& shape, int64_t item_bytes, int64_t limit) {
  if (std::ssize(shape) > kDeepest) throw InputError("an array has over {} axes", kDeepest);
  // The other axes of an empty array count too, because a reader may loop over them.
  auto bytes = static_cast<double>(item_bytes);
  for (const int64_t side : shape) {
    if (side < 0) throw InputError("an array has the impossible shape {}", shape);
    bytes *= static_cast<double>(std::max<int64_t>(side, 1));
  }
  if (bytes > static_cast<double>(limit)) {
    throw InputError("an array of shape {} is over the limit of {} MiB", shape, limit >> 20);
  }
  return element_count(shape) * item_bytes;
}

Array decode_numbers(std::string_view type, std::string_view bytes, const Shape& shape,
                     bool fortran_order) {
  const std::string_view code = type.substr(std::min(type.find_first_not_of("<>|="), type.size()));
  const auto* const known = std::ranges::find(kNumpyTypes, code, &NumpyType::code);
  if (known == kNumpyTypes.end()) {
    throw InputError("an array has the type '{}'; only plain numbers are read", excerpt(type));
  }
  if (!fortran_order) return known->decode(bytes, shape, type.starts_with('>'));
  Shape axes(shape.size());
  std::iota(axes.rbegin(), axes.rend(), 0);
  return transposed(known->decode(bytes, {shape.rbegin(), shape.rend()}, type.starts_with('>')),
                    axes);
}

std::vector<std::string> to_labels(const Arrays& column) {
  std::vector<std::string> labels;
  for (const auto& [key, array] : column) {
    with_values(array, [&](auto ids) {
      for (const auto id : ids) labels.push_back(fmt::to_string(id));
    });
  }
  return labels;
}

}  // namespace reverie::data
