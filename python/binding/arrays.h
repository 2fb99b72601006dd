#pragma once

#include <pybind11/numpy.h>

#include <algorithm>

#include "base/array.h"

/// Converts between Array and NumPy arrays. Values are copied in both directions.
template <>
struct pybind11::detail::type_caster<reverie::Array> {
  PYBIND11_TYPE_CASTER(reverie::Array, const_name("numpy.ndarray"));

  /// Accepts only our own dtypes, since `numbers` in _values.py has already converted the array.
  bool load(handle source, bool /*convert*/) {
    return read<float>(source) || read<double>(source) || read<uint8_t>(source) ||
           read<int64_t>(source) || read<bool>(source);
  }

  static handle cast(const reverie::Array& array, return_value_policy /*policy*/,
                     handle /*parent*/) {
    return reverie::with_values(array, [&]<class T>(std::span<const T> values) {
      array_t<T> result(array.shape());
      std::ranges::copy(values, result.mutable_data());
      return result.release();
    });
  }

 private:
  template <class T>
  bool read(handle source) {
    using Dense = array_t<T, pybind11::array::c_style>;
    if (!isinstance<Dense>(source)) return false;
    const auto dense = reinterpret_borrow<Dense>(source);
    value = reverie::Array(reverie::dtype_of<T>(), {dense.shape(), dense.shape() + dense.ndim()});
    const auto* const bytes = static_cast<const std::byte*>(dense.pybind11::array::data());
    std::copy_n(bytes, value.bytes().size(), value.bytes().begin());
    return true;
  }
};
