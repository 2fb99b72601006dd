#pragma once

#include <cmath>

#include "base/files.h"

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

/// What a container, Slurm or systemd allows a process.
struct CgroupLimits {
  double memory_bytes = INFINITY;
  double cores = INFINITY;
};

/// The least of the limits on the process's cgroups and on all above them, in both versions of
/// cgroups. `process` is its folder in /proc.
CgroupLimits cgroup_limits(const Path& process);

}  // namespace reverie
