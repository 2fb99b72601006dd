#pragma once

#include <cmath>

#include "base/files.h"

namespace reverie {

/// Returns how many physical cores this process may use, given its affinity and cgroup quotas.
int64_t usable_cores();

std::string host_name();
/// Returns the process's CPU affinity, as a list such as "0-3,8".
std::string allowed_processors();

/// Returns the machine's memory, or the cgroup limit if that is lower.
double memory_bytes();

/// Returns this process's peak resident memory.
double peak_memory_bytes();

/// The limits that a container, Slurm or systemd puts on a process.
struct CgroupLimits {
  double memory_bytes = INFINITY;
  double cores = INFINITY;
};

/// Returns the tightest limits among a process's cgroups and their ancestors, for cgroups v1 and
/// v2. `process` is the process's folder in /proc.
CgroupLimits cgroup_limits(const Path& process);

}  // namespace reverie
