#pragma once

#include <string>
#include <string_view>

#include "base/array.h"
#include "base/json.h"
#include "reverie/env.h"

namespace reverie {

/// From the command line's forms: "3", "64x64x3" or "discrete:16"; "discrete:6" or "box:1".
Spaces parse_spaces(std::string_view observation, std::string_view action);

/// A part's name among the parts of both the observation and the action: "observation/KEY".
inline std::string name_under(const std::string& root, const std::string& key) {
  return key == root ? root : root + "/" + key;
}

/// Zeroed arrays for `rows` values of a space.
Arrays allocate(const Space& space, int64_t rows);
size_t byte_size(const Space& space);
/// What is wrong with values of the field's type, such as "holds NaN or infinity"; empty if
/// nothing.
std::string fault_in(const Array& values, const Field& field);

std::string describe(const Field& field);
std::string describe(const Space& space);

void to_json(Json& json, const Spaces& spaces);
void from_json(const Json& json, Spaces& spaces);

}  // namespace reverie
