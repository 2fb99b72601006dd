#pragma once

#include <cstdint>
#include <string>

namespace reverie {

/// Returns text such as "1,234,567".
std::string format_count(int64_t count);
/// Returns text such as "340 MB" or "1.2 GB".
std::string format_bytes(double bytes);
/// Returns text such as "42 s", "3 min 05 s" or "7 h 20 min".
std::string format_duration(double seconds);

}  // namespace reverie
