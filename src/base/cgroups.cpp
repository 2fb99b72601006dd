#include "base/machine.h"

#include <algorithm>
#include <fstream>
#include <iterator>
#include <optional>
#include <sstream>
#include <vector>

namespace reverie {
namespace {

bool lists(const std::string& list, const std::string& name) {
  return ("," + list + ",").find("," + name + ",") != std::string::npos;
}

/// Returns the limit in a cgroup file. Returns infinity for "max", -1 or a missing file.
double limit_in(const Path& file) {
  double limit = 0;
  return std::ifstream(file) >> limit && limit > 0 ? limit : INFINITY;
}

/// Lowers `limits` to the group's. The two cgroup versions use different file names, so all names
/// can be tried.
void tighten(CgroupLimits& limits, const Path& group) {
  for (const char* name : {"memory.max", "memory.high", "memory.limit_in_bytes"})
    limits.memory_bytes = std::min(limits.memory_bytes, limit_in(group / name));
  std::string quota;
  double period = 0;
  if (std::ifstream(group / "cpu.max") >> quota >> period)
    limits.cores = std::min(limits.cores, limit_in(group / "cpu.max") / period);
  if (std::ifstream(group / "cpu.cfs_period_us") >> period)
    limits.cores = std::min(limits.cores, limit_in(group / "cpu.cfs_quota_us") / period);
}

/// Returns the process's group in the hierarchy that is mounted with `options`. Lines are
/// `ID:CONTROLLERS:PATH`, and the line for version 2 has no controllers.
std::optional<Path> group_of(const Path& process, bool is_version_2, const std::string& options) {
  std::ifstream file(process / "cgroup");
  for (std::string id, controllers, path; std::getline(file, id, ':') &&
                                          std::getline(file, controllers, ':') &&
                                          std::getline(file, path);) {
    const std::string first = controllers.substr(0, controllers.find(','));
    if (is_version_2 ? first.empty() : lists(options, first)) return path;
  }
  return std::nullopt;
}

}  // namespace

CgroupLimits cgroup_limits(const Path& process) {
  CgroupLimits limits;
  std::ifstream mounts(process / "mountinfo");
  // A line is `ID PARENT DEVICE ROOT MOUNT_POINT … TYPE SOURCE OPTIONS`.
  for (std::string line; std::getline(mounts, line);) {
    std::istringstream stream(line);
    const std::vector<std::string> words(std::istream_iterator<std::string>(stream), {});
    if (words.size() < 10 || !words.end()[-3].starts_with("cgroup")) continue;
    const auto own = group_of(process, words.end()[-3] == "cgroup2", words.back());
    if (!own) continue;
    Path group = words[4];
    tighten(limits, group);
    for (const Path& name : own->lexically_relative(words[3])) {
      if (name == "..") break;  // The group lies outside what is mounted.
      tighten(limits, group /= name);
    }
  }
  return limits;
}

}  // namespace reverie
