#pragma once

#include <string_view>

#include "base/rows.h"

/// Arrays of any type, as files hold them.
namespace reverie::data {

/// The bytes of an array of that shape. Throws InputError if a side is negative, or if there are
/// more than `limit` bytes or too many axes.
int64_t checked_bytes(const Shape& shape, int64_t item_bytes, int64_t limit);

/// Reads numbers of a NumPy type, such as "<f4", into the narrowest DType that holds them. Throws
/// InputError for any other type, and for bytes that do not fit the shape.
Array decode_numbers(std::string_view type, std::string_view bytes, const Shape& shape,
                     bool fortran_order = false);

/// A column of ids as text.
std::vector<std::string> to_labels(const Arrays& column);

}  // namespace reverie::data
