#pragma once

#include <sys/types.h>

#include <map>
#include <string>
#include <vector>

namespace reverie {

struct SpawnOptions {
  std::vector<std::string> defaults;  // NAME=value, for variables that are not set.
  std::map<int, int> descriptors;     // The child's, and ours that each is a copy of.
};

/// Starts a program in a process group of its own, with no standard input, and without the
/// variables that would make it take itself for one of our MPI ranks. Throws std::system_error.
pid_t spawn(const std::vector<std::string>& command, const SpawnOptions& options);

/// How a child ended, or nothing if it still runs after `seconds`. It is not reaped.
std::string ending_of(pid_t child, double seconds);

/// Kills what is left of a child's group, and reaps it.
void end_group(pid_t child);

}  // namespace reverie
