#pragma once

#include <string_view>

#include "core/array.h"

/// Reads Python's pickles, of protocols 3 to 5, as data. Nothing is imported or called: the few
/// names that NumPy writes are taken as tags. Anything else throws InputError.
namespace reverie::data {

/// One NumPy array or scalar of plain numbers.
Array unpickle_array(std::string_view pickle);

/// One tuple of integers.
Shape unpickle_shape(std::string_view pickle);

}  // namespace reverie::data
