#include "core/array.h"

#include <algorithm>
#include <array>
#include <functional>
#include <numeric>

namespace reverie {

size_t size_of(DType dtype) {
  constexpr std::array<size_t, 4> kSizes = {4, 1, 8, 1};
  return kSizes.at(static_cast<size_t>(dtype));
}

std::string name_of(DType dtype) {
  constexpr std::array kNames = {"float32", "uint8", "int64", "bool"};
  return kNames.at(static_cast<size_t>(dtype));
}

int64_t element_count(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
}

Array::Array(DType dtype, Shape shape)
    : dtype_(dtype), shape_(std::move(shape)), bytes_(element_count(shape_) * size_of(dtype)) {}

Array Array::floats(const std::vector<double>& values) {
  Array array(DType::kFloat32, {std::ssize(values)});
  std::ranges::copy(values, array.values<float>().begin());
  return array;
}

Array Array::integer(int64_t value) {
  Array array(DType::kInt64, {});
  array.values<int64_t>()[0] = value;
  return array;
}

void put_row(Arrays& batch, int64_t index, const Arrays& item) {
  for (auto& [key, array] : batch) {
    const Array& source = item.at(key);
    if (source.dtype() != array.dtype() || source.bytes().size() != array.row(index).size()) {
      throw std::runtime_error("'" + key + "' does not have the type and shape of its space");
    }
    std::ranges::copy(source.bytes(), array.row(index).begin());
  }
}

Arrays get_row(const Arrays& batch, int64_t index) {
  Arrays item;
  for (const auto& [key, array] : batch) {
    Array one(array.dtype(), Shape(array.shape().begin() + 1, array.shape().end()));
    std::ranges::copy(array.row(index), one.bytes().begin());
    item.emplace(key, std::move(one));
  }
  return item;
}

}  // namespace reverie
