#pragma once

#include <cstdint>
#include <string>

namespace reverie {

/// "1,234,567"
std::string format_count(int64_t count);
/// "340 MB", "1.2 GB"
std::string format_bytes(double bytes);
/// "42 s", "3 min 05 s", "7 h 20 min"
std::string format_duration(double seconds);

}  // namespace reverie
