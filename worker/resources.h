#ifndef ACCRETE_WORKER_RESOURCES_H_
#define ACCRETE_WORKER_RESOURCES_H_

#include <cstdint>
#include <string>

namespace accrete {

struct Resources {
  int cores = 1;
  uint64_t memory_bytes = 0;
};

// What this process has been given: the machine's, within its CPU affinity, the limits of its
// cgroups and its Slurm allocation. Tests put another `root` above /proc and /sys.
Resources AvailableResources(const std::string& root = "");

}  // namespace accrete

#endif  // ACCRETE_WORKER_RESOURCES_H_
