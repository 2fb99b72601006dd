#pragma once

#include "base/array.h"

/// Casts and row operations on arrays of any type. Rows are the first axis.
namespace reverie {

/// Converts an array to `dtype`, rounding and saturating if necessary.
Array cast(Array array, DType dtype);
std::vector<double> to_doubles(const Array& array);
bool is_floating(DType dtype);
/// Returns a type that can hold the values of both types.
DType common_type(DType a, DType b);

Array take_rows(const Array& array, std::span<const int64_t> rows);
Arrays take_rows(const Arrays& arrays, std::span<const int64_t> rows);
Array slice_rows(const Array& array, int64_t begin, int64_t end);
Arrays slice_rows(const Arrays& arrays, int64_t begin, int64_t end);
/// Concatenates along the first axis. The arrays' rows must have the same shape.
Array join_rows(std::span<const Array> arrays);
/// Concatenates key by key. All of `columns` must have the same keys.
Arrays join_rows(const std::vector<Arrays>& columns);
/// Puts the arrays' rows, flattened, side by side. They must have the same number of rows.
Array join_columns(std::span<const Array> arrays);

}  // namespace reverie
