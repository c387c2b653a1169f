#include "tests/server/simulated_disk.h"

#include <set>
#include <utility>

#include "base/secret.h"
#include "base/status.h"

namespace accrete {
namespace {

absl::Status Missing(const std::string& name) { return absl::NotFoundError("no file " + name); }

std::string FolderOf(const std::string& name) {
  const size_t slash = name.find('/');
  return slash == std::string::npos ? "." : name.substr(0, slash);
}

void Apply(const SimulatedDisk::File::Change& change, std::string& bytes) {
  if (!change.bytes) return bytes.resize(change.offset);
  bytes.resize(std::max(bytes.size(), change.offset + change.bytes->size()));
  bytes.replace(change.offset, change.bytes->size(), *change.bytes);
}

}  // namespace

SimulatedDisk::SimulatedDisk(uint64_t seed)
    : random_(seed), vfs_name_(RandomHex(8)), vfs_(MakeSimulatedVfs(*this, vfs_name_.c_str())) {
  sqlite3_vfs_register(&vfs_, /*makeDflt=*/0);
}

SimulatedDisk::~SimulatedDisk() { sqlite3_vfs_unregister(&vfs_); }

void SimulatedDisk::Revive(bool power_cut) {
  operations_left_.reset();
  fails_next_sync_ = false;
  if (!power_cut) return;
  const double survival = random_.Below(2) == 0 ? 0 : random_.Uniform();
  const auto survives = [&] { return random_.Uniform() < survival; };
  std::erase_if(durable_names_,
                [&](const auto& entry) { return !names_.contains(entry.first) && survives(); });
  for (const auto& [name, file] : names_) {
    if (survives()) durable_names_[name] = file;
  }
  names_.clear();
  for (auto& [name, file] : durable_names_) {
    for (const File::Change& change : std::exchange(file->unsynced, {})) {
      if (survives()) Apply(change, file->durable);
    }
    // A rename that half survives leaves two files, and not one with two names.
    names_[name] = file = std::make_shared<File>(File{file->durable, file->durable});
  }
}

size_t SimulatedDisk::used() const {
  size_t bytes = 0;
  for (const auto& [name, file] : names_) bytes += file->bytes.size();
  return bytes;
}

absl::Status SimulatedDisk::Operate() {
  if (operations_left_ > 0) --*operations_left_;
  return is_dead() ? absl::InternalError("the process is dead") : absl::OkStatus();
}

absl::Status SimulatedDisk::Change(const std::string& name, File::Change change) {
  RETURN_IF_ERROR(Operate());
  const size_t size = Size(name).value_or(0);
  const size_t end = change.offset + change.bytes.value_or("").size();
  if (end > size && capacity_ != SIZE_MAX && used() + end - size > capacity_)
    return absl::ResourceExhaustedError("its disk is full");
  std::shared_ptr<File>& file = names_[name];
  if (file == nullptr) file = std::make_shared<File>();
  Apply(change, file->bytes);
  file->unsynced.push_back(std::move(change));
  return absl::OkStatus();
}

absl::StatusOr<std::vector<std::string>> SimulatedDisk::List(const std::string& folder) {
  std::vector<std::string> listed;
  for (const auto& [name, file] : names_) {
    if (FolderOf(name) == folder) listed.push_back(name.substr(name.find('/') + 1));
  }
  return listed;
}

absl::Status SimulatedDisk::Append(const std::string& name, const Blob& bytes) {
  return Change(name, {Size(name).value_or(0), std::string(bytes.bytes())});
}

absl::StatusOr<Blob> SimulatedDisk::Read(const std::string& name, uint64_t offset, size_t length) {
  ASSIGN_OR_RETURN(const uint64_t size, Size(name));
  return Blob::Own(names_[name]->bytes.substr(std::min(offset, size), length));
}

absl::StatusOr<uint64_t> SimulatedDisk::Size(const std::string& name) {
  const auto found = names_.find(name);
  if (found == names_.end()) return Missing(name);
  return found->second->bytes.size();
}

absl::Status SimulatedDisk::Rename(const std::string& from, const std::string& to) {
  RETURN_IF_ERROR(Operate());
  if (!names_.contains(from)) return Missing(from);
  names_[to] = names_.extract(from).mapped();
  return absl::OkStatus();
}

absl::Status SimulatedDisk::Remove(const std::string& name) {
  RETURN_IF_ERROR(Operate());
  return names_.erase(name) > 0 ? absl::OkStatus() : Missing(name);
}

absl::Status SimulatedDisk::Sync(const std::string& name) {
  RETURN_IF_ERROR(Operate());
  if (std::exchange(fails_next_sync_, false)) return absl::InternalError("the sync failed");
  if (ignores_syncs_) return absl::OkStatus();
  if (const auto found = names_.find(name); found != names_.end()) {
    File& file = *found->second;
    for (const File::Change& change : std::exchange(file.unsynced, {})) Apply(change, file.durable);
    return absl::OkStatus();
  }
  std::erase_if(durable_names_, [&](const auto& entry) { return FolderOf(entry.first) == name; });
  for (const auto& [own, file] : names_) {
    if (FolderOf(own) == name) durable_names_[own] = file;
  }
  return absl::OkStatus();
}

}  // namespace accrete
