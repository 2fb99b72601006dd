#pragma once

#include <string_view>

#include "base/array.h"
#include "base/json.h"

/// Reads Python's pickles as data. Nothing is imported or called: the few names that NumPy writes
/// are taken as tags. All of these throw InputError for what they cannot read.
namespace reverie::data {

/// One NumPy array or scalar of plain numbers.
Array unpickle_array(std::string_view pickle);

/// One tuple of integers.
Shape unpickle_shape(std::string_view pickle);

/// A dict or an OrderedDict of such arrays. A Python float becomes a scalar.
Arrays unpickle_arrays(std::string_view pickle);

/// The first dict that has `key`, wherever in the pickle it is, or null. Among its values, all but
/// numbers, text and short lists and dicts of them are left out.
Json find_in_pickle(std::string_view pickle, std::string_view key);

}  // namespace reverie::data
