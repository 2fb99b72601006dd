#pragma once

#include <string_view>

#include "base/array.h"
#include "base/json.h"

/// Reads Python pickles as data. Nothing is imported or called: the few names that NumPy writes are
/// treated as tags. All functions throw InputError for a pickle that they cannot read.
namespace reverie::data {

/// Reads a pickle of one numeric NumPy array or scalar.
Array unpickle_array(std::string_view pickle);

/// Reads a pickle of one tuple of integers.
Shape unpickle_shape(std::string_view pickle);

/// Reads a pickle of a dict or OrderedDict of numeric arrays. A Python float becomes a scalar.
Arrays unpickle_arrays(std::string_view pickle);

/// Returns the first dict anywhere in the pickle that contains `key`, or null. Keeps only the
/// values that are numbers, text, or short lists and dicts of these.
Json find_in_pickle(std::string_view pickle, std::string_view key);

}  // namespace reverie::data
