#pragma once

#include <string_view>

#include "core/array.h"

/// Arrays of any type, as files hold them. In all of these, rows are the first axis.
namespace reverie::data {

/// The bytes of an array of that shape. Throws InputError if a side is negative, or if there are
/// more than `limit` bytes or too many axes.
int64_t checked_bytes(const Shape& shape, int64_t item_bytes, int64_t limit);

/// Reads numbers of a NumPy type, such as "<f4", into the narrowest DType that holds them. Throws
/// InputError for any other type, and for bytes that do not fit the shape.
Array decode_numbers(std::string_view type, std::string_view bytes, const Shape& shape,
                     bool fortran_order = false);

/// Rounds and saturates, where `dtype` needs that.
Array cast(Array array, DType dtype);
std::vector<double> to_doubles(const Array& array);
/// A column of ids as text.
std::vector<std::string> to_labels(const Arrays& column);
bool is_floating(DType dtype);
/// A type that holds the values of both.
DType common_type(DType a, DType b);

Array take_rows(const Array& array, std::span<const int64_t> rows);
Array slice_rows(const Array& array, int64_t begin, int64_t end);
Arrays slice_rows(const Arrays& arrays, int64_t begin, int64_t end);
/// The arrays must have rows of one shape.
Array join_rows(std::span<const Array> arrays);
/// Key by key. The columns must have the same keys.
Arrays join_rows(const std::vector<Arrays>& columns);
/// Puts the arrays' rows, flattened, side by side. They must have the same number of rows.
Array join_columns(std::span<const Array> arrays);

}  // namespace reverie::data
