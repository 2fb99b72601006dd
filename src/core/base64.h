#pragma once

#include <string>
#include <string_view>

namespace reverie {

/// Throws InputError for a character outside the standard alphabet.
std::string from_base64(std::string_view text);

}  // namespace reverie
