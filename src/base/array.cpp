#include "base/array.h"

#include <algorithm>
#include <array>
#include <functional>
#include <numeric>

#include "base/errors.h"

namespace reverie {
namespace {

constexpr std::array kNames = {"float32", "uint8", "int64", "bool", "float64"};  // As DType.

}  // namespace

size_t size_of(DType dtype) {
  constexpr std::array<size_t, 5> kSizes = {4, 1, 8, 1, 8};
  return kSizes.at(static_cast<size_t>(dtype));
}

std::string name_of(DType dtype) { return kNames.at(static_cast<size_t>(dtype)); }

DType dtype_named(const std::string& name) {
  const auto* const found = std::ranges::find(kNames, name);
  if (found == kNames.end()) throw InputError("'{}' is not a known element type", excerpt(name));
  return static_cast<DType>(found - kNames.begin());
}

int64_t element_count(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
}

Array::Array(DType dtype, Shape shape)
    : dtype_(dtype), shape_(std::move(shape)), bytes_(element_count(shape_) * size_of(dtype)) {}

int64_t Array::size() const { return static_cast<int64_t>(bytes_.size() / size_of(dtype_)); }

Array Array::floats(const std::vector<double>& values) {
  Array array(DType::kFloat32, {std::ssize(values)});
  std::ranges::copy(values, array.values<float>().begin());
  return array;
}

Array Array::doubles(const std::vector<double>& values) {
  Array array(DType::kFloat64, {std::ssize(values)});
  std::ranges::copy(values, array.values<double>().begin());
  return array;
}

Array Array::integer(int64_t value) {
  Array array(DType::kInt64, {});
  array.values<int64_t>()[0] = value;
  return array;
}

void Array::reshape(Shape shape) {
  if (element_count(shape) != size()) throw std::logic_error("a reshape changed an array's size");
  shape_ = std::move(shape);
}

Shape stacked(int64_t rows, Shape shape) {
  shape.insert(shape.begin(), rows);
  return shape;
}

Array transposed(const Array& array, const Shape& axes) {
  Shape shape;
  Shape strides;
  for (const int64_t axis : axes) {
    shape.push_back(array.shape().at(axis));
    strides.push_back(element_count({array.shape().begin() + axis + 1, array.shape().end()}));
  }
  Array result(array.dtype(), shape);
  with_values(result, [&]<class T>(std::span<T> to) {
    const std::span<const T> from = array.values<T>();
    for (int64_t i = 0; i < std::ssize(to); ++i) {
      int64_t place = 0;
      for (int64_t axis = std::ssize(shape) - 1, rest = i; axis >= 0; rest /= shape[axis--])
        place += rest % shape[axis] * strides[axis];
      to[i] = from[place];
    }
  });
  return result;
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

Arrays as_one_row(Arrays item) {
  for (auto& [key, array] : item) array.reshape(stacked(1, array.shape()));
  return item;
}

Arrays get_row(const Arrays& batch, int64_t index) {
  Arrays item;
  for (const auto& [key, array] : batch) {
    Array one(array.dtype(), array.row_shape());
    std::ranges::copy(array.row(index), one.bytes().begin());
    item.emplace(key, std::move(one));
  }
  return item;
}

}  // namespace reverie
