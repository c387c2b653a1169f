#include "worker/resources.h"

#include "tests/support/checks.h"

namespace accrete {
namespace {

class ResourcesTest : public testing::Test {
 protected:
  ResourcesTest() { ClearSlurm(); }
  ~ResourcesTest() override { ClearSlurm(); }

  static void ClearSlurm() {
    for (const char* name : {"CPUS_PER_TASK", "CPUS_ON_NODE", "MEM_PER_NODE", "MEM_PER_CPU"})
      unsetenv(absl::StrCat("SLURM_", name).c_str());
  }

  void Write(const std::string& name, const std::string& text) const {
    std::filesystem::create_directories(std::filesystem::path(root_ / name).parent_path());
    root_.Write(name, text + "\n");
  }

  std::pair<int, uint64_t> Find() const {
    const Resources found = AvailableResources(root_ / "");
    return {found.cores, found.memory_bytes};
  }

  const Scratch root_;
};

TEST_F(ResourcesTest, TakesTheTightestLimitOfAGroupAndItsAncestors) {
  const auto machine = Find();
  Write("proc/self/cgroup", "0::/pods/one");
  Write("sys/fs/cgroup/pods/one/cpu.max", "max 100000");
  Write("sys/fs/cgroup/pods/one/memory.max", "max");
  EXPECT_EQ(Find(), machine);
  Write("sys/fs/cgroup/pods/cpu.max", "20000 100000");
  Write("sys/fs/cgroup/pods/memory.max", "5000000");
  Write("sys/fs/cgroup/pods/one/memory.max", "9000000");
  EXPECT_EQ(Find(), std::pair(1, uint64_t{5'000'000}));
}

TEST_F(ResourcesTest, ReadsVersion1AsAContainerSeesIt) {
  const auto machine = Find();
  Write("proc/self/cgroup", "4:memory:/docker/abc\n2:cpu,cpuacct:/docker/abc\n0::/");
  Write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1");
  Write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000");
  Write("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712");
  EXPECT_EQ(Find(), machine);
  Write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "100000");
  Write("sys/fs/cgroup/memory/memory.limit_in_bytes", "7000000");
  EXPECT_EQ(Find(), std::pair(1, uint64_t{7'000'000}));
}

TEST_F(ResourcesTest, KeepsToASlurmAllocation) {
  const auto machine = Find();
  setenv("SLURM_MEM_PER_NODE", "0", 1);  // All of it.
  EXPECT_EQ(Find(), machine);
  setenv("SLURM_CPUS_ON_NODE", "3", 1);
  setenv("SLURM_MEM_PER_CPU", "2", 1);
  EXPECT_EQ(Find().second, 6 << 20);
  setenv("SLURM_CPUS_PER_TASK", "1", 1);
  EXPECT_EQ(Find(), std::pair(1, uint64_t{2} << 20));
}

}  // namespace

}  // namespace accrete
