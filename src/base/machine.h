#pragma once

#include <cstdint>
#include <string>

namespace reverie {

/// The physical cores that this process may use, within its affinity and its cgroups' quotas.
int64_t usable_cores();

std::string host_name();
/// As a list such as "0-3,8".
std::string allowed_processors();

/// The machine's memory, or its cgroups' limit if that is lower.
double memory_bytes();

/// The most memory that this process has held.
double peak_memory_bytes();

}  // namespace reverie
