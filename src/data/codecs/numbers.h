#pragma once

#include <string_view>

#include "base/rows.h"

/// Decodes arrays of the numeric types that files hold.
namespace reverie::data {

/// Returns the size in bytes of an array of the given shape. Throws InputError if a dimension is
/// negative, if the size exceeds `limit`, or if there are too many axes.
int64_t checked_bytes(const Shape& shape, int64_t item_bytes, int64_t limit);

/// Reads numbers of a NumPy type, such as "<f4", into the narrowest DType that holds them. Throws
/// InputError for any other type, and for bytes that do not fit the shape.
Array decode_numbers(std::string_view type, std::string_view bytes, const Shape& shape,
                     bool fortran_order = false);

/// Converts a column of ids to strings.
std::vector<std::string> to_labels(const Arrays& column);

}  // namespace reverie::data
