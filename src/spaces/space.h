#pragma once

#include <string>
#include <string_view>

#include "base/array.h"
#include "base/json.h"
#include "reverie/env.h"

namespace reverie {

/// Parses spaces from the command line. An observation looks like "3", "64x64x3" or "discrete:16",
/// and an action like "discrete:6" or "box:1".
Spaces parse_spaces(std::string_view observation, std::string_view action);

/// Returns a name such as "observation/KEY", which is unique across observation and action parts.
inline std::string name_under(const std::string& root, const std::string& key) {
  return key == root ? root : root + "/" + key;
}

/// Returns zeroed arrays for `rows` values of a space.
Arrays allocate(const Space& space, int64_t rows);
size_t byte_size(const Space& space);
/// Describes what is wrong with the values, such as "holds NaN or infinity", or returns "" if they
/// are valid. The values must have the field's type.
std::string fault_in(const Array& values, const Field& field);

std::string describe(const Field& field);
std::string describe(const Space& space);

void to_json(Json& json, const Spaces& spaces);
void from_json(const Json& json, Spaces& spaces);

}  // namespace reverie
