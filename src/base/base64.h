#pragma once

#include <string>
#include <string_view>

namespace reverie {

std::string to_base64(std::string_view bytes);

/// Throws InputError for a character outside the standard alphabet.
std::string from_base64(std::string_view text);

}  // namespace reverie
