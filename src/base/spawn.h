#pragma once

#include <sys/types.h>

#include <map>
#include <string>
#include <vector>

namespace reverie {

struct SpawnOptions {
  std::vector<std::string> defaults;  // NAME=value, for variables that are not set.
  std::map<int, int> descriptors;     // Maps each child descriptor to ours.
};

/// Starts a program in its own process group, with no standard input. Removes the environment
/// variables that would make it act as one of our MPI ranks. Throws std::system_error.
pid_t spawn(const std::vector<std::string>& command, const SpawnOptions& options);

/// Returns how a child ended, or "" if it is still running after `seconds`. Does not reap it.
std::string ending_of(pid_t child, double seconds);

/// Kills what is left of a child's process group, and reaps the child.
void end_group(pid_t child);

}  // namespace reverie
