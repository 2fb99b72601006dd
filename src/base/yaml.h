#pragma once

#include <string>

#include "base/json.h"

namespace reverie {

/// Reads one YAML document, taking plain scalars as people write them: `1e6`, `1_000`, `True`,
/// `yes`, `None`. Throws InputError, naming `source`, if it is malformed or repeats a key.
Json parse_yaml(const std::string& text, const std::string& source);

/// One line that reads back as `value`, here and in YAML 1.1 parsers.
std::string inline_yaml(const Json& value);

}  // namespace reverie
