#pragma once

#include <cmath>

#include "base/files.h"

namespace reverie {

/// What a container, Slurm or systemd allows a process.
struct CgroupLimits {
  double memory_bytes = INFINITY;
  double cores = INFINITY;
};

/// The least of the limits on the process's cgroups and on all above them, in both versions of
/// cgroups. `process` is its folder in /proc.
CgroupLimits cgroup_limits(const Path& process);

}  // namespace reverie
