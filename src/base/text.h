#pragma once

#include <algorithm>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

namespace reverie {

inline std::string_view trim(std::string_view text, std::string_view edges = " \t") {
  text.remove_prefix(std::min(text.find_first_not_of(edges), text.size()));
  return text.substr(0, text.find_last_not_of(edges) + 1);
}

inline bool starts_with_any(std::string_view text, const std::vector<std::string_view>& starts) {
  return std::ranges::any_of(starts, [&](auto start) { return text.starts_with(start); });
}

/// Compares in natural order, so that "part-2" comes before "part-10".
inline bool natural_less(const std::string& a, const std::string& b) {
  return strverscmp(a.c_str(), b.c_str()) < 0;
}

std::string to_base64(std::string_view bytes);

/// Throws InputError for a character outside the standard alphabet.
std::string from_base64(std::string_view text);

}  // namespace reverie
