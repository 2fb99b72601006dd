#include "base/machine.h"

#include <gtest/gtest.h>

#include <fstream>

namespace reverie {
namespace {

/// A process's folder in /proc, and the cgroups that it points to, as cgroups(7) lays them out.
class Cgroups : public ::testing::Test {
 protected:
  ~Cgroups() override { std::filesystem::remove_all(top_); }

  void put(const Path& file, const std::string& line) const {
    create_directories((top_ / file).parent_path());
    std::ofstream(top_ / file, std::ios::app) << line << "\n";
  }

  void mount(const std::string& root, const Path& point, const std::string& kind) const {
    put("mountinfo",
        "30 24 0:26 " + root + " " + (top_ / point).string() + " rw shared:4 - " + kind);
  }

  CgroupLimits limits() const { return cgroup_limits(top_); }

 private:
  Path top_ = unfinished_name(std::filesystem::temp_directory_path());
};

TEST_F(Cgroups, SlurmLimitsTheJobAndNotItsTask) {
  mount("/", "v2", "cgroup2 cgroup2 rw");
  put("cgroup", "0::/slurm/job_7/step_0/task_0");
  put("v2/slurm/memory.max", "64000000000");
  put("v2/slurm/job_7/memory.max", "4000000000");
  put("v2/slurm/job_7/cpu.max", "max 100000");
  put("v2/slurm/job_7/step_0/cpu.max", "300000 100000");
  put("v2/slurm/job_7/step_0/task_0/memory.max", "max");
  put("v2/slurm/job_8/memory.max", "1000");
  EXPECT_EQ(limits().memory_bytes, 4e9);
  EXPECT_EQ(limits().cores, 3);
  put("v2/slurm/job_7/step_0/memory.high", "3000000000");
  EXPECT_EQ(limits().memory_bytes, 3e9);
}

TEST_F(Cgroups, Version1HasAPathForEachController) {
  mount("/", "memory", "cgroup cgroup rw,memory");
  mount("/", "cpu", "cgroup cgroup rw,cpu,cpuacct");
  mount("/", "unified", "cgroup2 cgroup2 rw");
  put("cgroup", "5:cpuset:/other\n4:memory:/job/task\n3:cpu,cpuacct:/user.slice/a\n0::/");
  put("memory/job/memory.limit_in_bytes", "2000000000");
  put("memory/job/task/memory.limit_in_bytes", "9223372036854771712");
  put("cpu/other/cpu.cfs_quota_us", "1000");
  put("cpu/user.slice/cpu.cfs_quota_us", "100000");
  put("cpu/user.slice/a/cpu.cfs_quota_us", "-1");
  for (const Path group : {"other", "user.slice", "user.slice/a"})
    put("cpu" / group / "cpu.cfs_period_us", "50000");
  EXPECT_EQ(limits().memory_bytes, 2e9);
  EXPECT_EQ(limits().cores, 2);
}

TEST_F(Cgroups, AContainerSeesOnlyItsOwnPart) {
  EXPECT_EQ(limits().memory_bytes, INFINITY);
  mount("/docker/abc", "memory", "cgroup cgroup rw,memory");
  put("cgroup", "4:memory:/docker/abc/inner");
  put("memory/memory.limit_in_bytes", "5000");
  EXPECT_EQ(limits().memory_bytes, 5000);
  put("memory/inner/memory.limit_in_bytes", "700");
  EXPECT_EQ(limits().memory_bytes, 700);
  EXPECT_EQ(limits().cores, INFINITY);
}

}  // namespace
}  // namespace reverie
