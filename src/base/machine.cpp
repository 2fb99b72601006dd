#include "base/machine.h"

#include <fmt/format.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>
#include <set>
#include <string>

namespace reverie {
namespace {

std::string process_status(std::string_view name) {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != name) {
  }
  return status >> word ? word : "0";
}

const CgroupLimits& own_limits() {
  static const CgroupLimits limits = cgroup_limits("/proc/self");
  return limits;
}

}  // namespace

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::string allowed_processors() { return process_status("Cpus_allowed_list:"); }

int64_t usable_cores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof(allowed), &allowed) != 0) return 1;
  std::set<std::string> cores;  // Hyperthreads of one core list the same siblings.
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &allowed) == 0) continue;
    std::string siblings = std::to_string(cpu);
    std::ifstream(
        fmt::format("/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list", cpu)) >>
        siblings;
    cores.insert(siblings);
  }
  const auto count = static_cast<double>(cores.size());
  return std::lround(std::clamp(own_limits().cores, 1.0, count));
}

double memory_bytes() {
  const auto physical = static_cast<double>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  return std::min(own_limits().memory_bytes, physical);
}

double peak_memory_bytes() {
  // Not getrusage, whose figure includes what the parent held before it started this program.
  return std::stod(process_status("VmHWM:")) * 1024;
}

}  // namespace reverie
