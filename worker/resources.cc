#include "worker/resources.h"

#include <tbb/info.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <limits>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"

namespace accrete {
namespace {

namespace fs = std::filesystem;

constexpr double kNoLimit = std::numeric_limits<double>::infinity();
constexpr double kMebibyte = 1 << 20;

struct Limits {
  void Narrow(double more_cores, double more_bytes) {
    cores = std::fmin(cores, more_cores);
    bytes = std::fmin(bytes, more_bytes);
  }

  double cores = kNoLimit;
  double bytes = kNoLimit;
};

// No limit is written as "max", -1 or 0, or not at all.
double ParseLimit(const char* text) {
  double number = 0;
  if (text == nullptr || !absl::SimpleAtod(text, &number) || number <= 0) return kNoLimit;
  return number;
}

double ReadLimit(const fs::path& file, int place = 0) {
  std::ifstream stream(file);
  std::string word;
  for (int i = 0; i <= place; ++i) stream >> word;
  return ParseLimit(word.c_str());
}

// The first pair of files is that of cgroup v2, and the second that of v1.
void NarrowToCgroup(const fs::path& group, Limits& limits) {
  limits.Narrow(ReadLimit(group / "cpu.max") / ReadLimit(group / "cpu.max", 1),
                ReadLimit(group / "memory.max"));
  limits.Narrow(ReadLimit(group / "cpu.cfs_quota_us") / ReadLimit(group / "cpu.cfs_period_us"),
                ReadLimit(group / "memory.limit_in_bytes"));
}

// Every ancestor's limit holds too. A container may see its own group as the top one.
void NarrowToCgroups(const std::string& root, Limits& limits) {
  std::ifstream memberships(root + "/proc/self/cgroup");
  for (std::string line; std::getline(memberships, line);) {
    const std::vector<std::string> parts = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (parts.size() != 3) continue;
    fs::path group = root + "/sys/fs/cgroup/" + parts[1];
    NarrowToCgroup(group, limits);
    for (const fs::path& name : fs::path(parts[2]).relative_path())
      NarrowToCgroup(group /= name, limits);
  }
}

// A site need not enforce what it allocates.
void NarrowToSlurm(Limits& limits) {
  const auto variable = [](const char* name) { return ParseLimit(std::getenv(name)); };
  const double cores = std::min(variable("SLURM_CPUS_PER_TASK"), variable("SLURM_CPUS_ON_NODE"));
  limits.Narrow(cores, kMebibyte * std::min(variable("SLURM_MEM_PER_NODE"),
                                            cores * variable("SLURM_MEM_PER_CPU")));
}

}  // namespace

Resources AvailableResources(const std::string& root) {
  Limits limits{static_cast<double>(tbb::info::default_concurrency()),
                static_cast<double>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGE_SIZE))};
  NarrowToCgroups(root, limits);
  NarrowToSlurm(limits);
  return {static_cast<int>(std::max(std::round(limits.cores), 1.0)),
          static_cast<uint64_t>(limits.bytes)};
}

}  // namespace accrete
