#pragma once

#include "base/array.h"

/// Casts and row operations on arrays of any type. Rows are the first axis.
namespace reverie {

/// Rounds and saturates, where `dtype` needs that.
Array cast(Array array, DType dtype);
std::vector<double> to_doubles(const Array& array);
bool is_floating(DType dtype);
/// A type that holds the values of both.
DType common_type(DType a, DType b);

Array take_rows(const Array& array, std::span<const int64_t> rows);
Arrays take_rows(const Arrays& arrays, std::span<const int64_t> rows);
Array slice_rows(const Array& array, int64_t begin, int64_t end);
Arrays slice_rows(const Arrays& arrays, int64_t begin, int64_t end);
/// The arrays must have rows of one shape.
Array join_rows(std::span<const Array> arrays);
/// Key by key. The columns must have the same keys.
Arrays join_rows(const std::vector<Arrays>& columns);
/// Puts the arrays' rows, flattened, side by side. They must have the same number of rows.
Array join_columns(std::span<const Array> arrays);

}  // namespace reverie
