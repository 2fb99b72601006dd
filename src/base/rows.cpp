#include "base/rows.h"

#include <algorithm>
#include <cmath>

namespace reverie {
namespace {

template <class To>
To saturate(auto value) {
  if constexpr (std::is_same_v<To, uint8_t>) {
    return static_cast<To>(std::lround(std::clamp<double>(static_cast<double>(value), 0, 255)));
  } else if constexpr (std::is_same_v<To, int64_t> && std::is_floating_point_v<decltype(value)>) {
    return std::llround(std::clamp<double>(value, -0x1p62, 0x1p62));
  } else {
    return static_cast<To>(value);
  }
}

DType common_type(std::span<const Array> arrays) {
  DType dtype = arrays[0].dtype();
  for (const Array& array : arrays) dtype = reverie::common_type(dtype, array.dtype());
  return dtype;
}

}  // namespace

Array cast(Array array, DType dtype) {
  if (array.dtype() == dtype) return array;
  Array result(dtype, array.shape());
  with_values(array, [&](auto from) {
    with_values(result, [&]<class To>(std::span<To> to) {
      std::ranges::transform(from, to.begin(), [](auto value) { return saturate<To>(value); });
    });
  });
  return result;
}

std::vector<double> to_doubles(const Array& array) {
  return with_values(array,
                     [](auto values) { return std::vector<double>(values.begin(), values.end()); });
}

bool is_floating(DType dtype) { return dtype == DType::kFloat32 || dtype == DType::kFloat64; }

DType common_type(DType a, DType b) {
  if (a == b) return a;
  return is_floating(a) || is_floating(b) ? DType::kFloat64 : DType::kInt64;
}

Array take_rows(const Array& array, std::span<const int64_t> rows) {
  Array taken(array.dtype(), stacked(std::ssize(rows), array.row_shape()));
  auto next = taken.bytes().begin();
  for (const int64_t row : rows) next = std::ranges::copy(array.row(row), next).out;
  return taken;
}

Arrays take_rows(const Arrays& arrays, std::span<const int64_t> rows) {
  Arrays taken;
  for (const auto& [key, array] : arrays) taken[key] = take_rows(array, rows);
  return taken;
}

Array slice_rows(const Array& array, int64_t begin, int64_t end) {
  Array slice(array.dtype(), stacked(end - begin, array.row_shape()));
  if (end > begin)
    std::copy_n(array.row(begin).data(), slice.bytes().size(), slice.bytes().begin());
  return slice;
}

Arrays slice_rows(const Arrays& arrays, int64_t begin, int64_t end) {
  Arrays slices;
  for (const auto& [key, array] : arrays) slices[key] = slice_rows(array, begin, end);
  return slices;
}

Array join_rows(std::span<const Array> arrays) {
  int64_t rows = 0;
  for (const Array& array : arrays) rows += array.rows();
  Array joined(common_type(arrays), stacked(rows, arrays[0].row_shape()));
  auto next = joined.bytes().begin();
  for (const Array& array : arrays) {
    const Array values = cast(array, joined.dtype());
    next = std::ranges::copy(values.bytes(), next).out;
  }
  return joined;
}

Arrays join_rows(const std::vector<Arrays>& columns) {
  std::map<std::string, std::vector<Array>> parts;
  for (const Arrays& column : columns) {
    for (const auto& [key, array] : column) parts[key].push_back(array);
  }
  Arrays joined;
  for (const auto& [key, arrays] : parts) joined[key] = join_rows(arrays);
  return joined;
}

Array join_columns(std::span<const Array> arrays) {
  int64_t width = 0;
  for (const Array& array : arrays) width += element_count(array.row_shape());
  Array joined(common_type(arrays), {arrays[0].rows(), width});
  size_t offset = 0;
  for (const Array& array : arrays) {
    const Array values = cast(array, joined.dtype());
    for (int64_t row = 0; row < joined.rows(); ++row) {
      std::ranges::copy(values.row(row), joined.row(row).subspan(offset).begin());
    }
    offset += element_count(array.row_shape()) * size_of(joined.dtype());
  }
  return joined;
}

}  // namespace reverie
