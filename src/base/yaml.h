#pragma once

#include <string>

#include "base/json.h"

namespace reverie {

/// Reads one YAML document, taking plain scalars as people write them: `1e6`, `1_000`, `True`,
/// `yes`, `None`, `0x1F`, `.inf`, and `<<` to merge. Throws InputError, naming `source`, if it is
/// malformed or repeats a key.
Json parse_yaml(const std::string& text, const std::string& source);

// Values that JSON lacks are tagged with "!": {"!float": "inf"}, {"!tuple": [1, 2]}, {"!array":
// "…"}, and the key "!0" for the number 0. _worker/arguments.py decodes them for environments.

bool is_marked(const Json& value);
/// `typed_key` tags an unquoted key that is a number or a boolean. `key_text` removes the tag.
std::string typed_key(const std::string& word);
std::string key_text(const std::string& key);

/// Returns one line of YAML that reads back as `value`, here and in YAML 1.1 parsers.
std::string inline_yaml(const Json& value);

}  // namespace reverie
