#pragma once

#include <nlohmann/json.hpp>
#include <string_view>

#include "base/json.h"

/// Both throw InputError for malformed input, and for nesting past the limit.
namespace reverie::data {

/// JSON as Python writes it. Its bare NaN, Infinity and -Infinity become strings.
Json parse_json(std::string_view text);

/// Binary keys become strings, and binary values stay binary.
Json parse_msgpack(std::string_view bytes);

}  // namespace reverie::data
