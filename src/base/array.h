#pragma once

#include "reverie/array.h"

namespace reverie {

size_t size_of(DType dtype);
std::string name_of(DType dtype);
/// Throws InputError for a name that `name_of` does not give.
DType dtype_named(const std::string& name);

int64_t element_count(const Shape& shape);

/// Calls `use` with the array's values, as a span of their own type.
template <class AnyArray>
decltype(auto) with_values(AnyArray& array, const auto& use) {
  switch (array.dtype()) {
    case DType::kFloat32:
      return use(array.template values<float>());
    case DType::kUint8:
      return use(array.template values<uint8_t>());
    case DType::kInt64:
      return use(array.template values<int64_t>());
    case DType::kBool:
      return use(array.template values<bool>());
    default:
      return use(array.template values<double>());
  }
}

/// Returns `shape` with a leading axis of length `rows`.
Shape stacked(int64_t rows, Shape shape);

/// Returns the array with its axes in the given order, like NumPy's `transpose`.
Array transposed(const Array& array, const Shape& axes);

/// Writes `item` at one index of the first axis of `batch`, key by key.
void put_row(Arrays& batch, int64_t index, const Arrays& item);
Arrays get_row(const Arrays& batch, int64_t index);
Arrays as_one_row(Arrays item);

}  // namespace reverie
