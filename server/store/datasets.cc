#include "server/store/datasets.h"

#include "base/status.h"
#include "table/dataset.h"

namespace accrete {
namespace {

constexpr double kUploadSeconds = 3600;
constexpr uint64_t kLargestHeader = 64'000'000;

}  // namespace

absl::Status Datasets::Load() {
  return store_.Read([&](Database& database) {
    return database.Run("SELECT hash, owner FROM uploads", {}, [&](const Database::Row& row) {
      expiries_[{row.Text(0), row.Text(1)}] = clock_() + kUploadSeconds;
      return absl::OkStatus();
    });
  });
}

absl::Status Datasets::Grant(const std::string& owner, const std::string& hash) {
  const std::lock_guard lock(mutex_);
  expiries_[{hash, owner}] = clock_() + kUploadSeconds;
  return store_.Write([&](Database& database, std::set<std::string>& /*released*/) {
    return database.Run("REPLACE INTO uploads VALUES (?, ?)", {hash, owner});
  });
}

absl::StatusOr<std::string> Datasets::Add(const std::string& owner, const Blob& packed) {
  std::string hash = Hash(packed.bytes());
  const BlobFolder::Hold hold = store_.blobs().Keep(hash);
  store_.Doubt(hash);
  RETURN_IF_ERROR(store_.blobs().Put(hash, packed));
  RETURN_IF_ERROR(Grant(owner, hash));
  return hash;
}

absl::StatusOr<bool> Datasets::Has(const std::string& owner, const std::string& hash) {
  ASSIGN_OR_RETURN(const int64_t found, store_.Read([&](Database& database) {
    return database.Integer(
        "SELECT EXISTS (SELECT 1 FROM uploads WHERE hash = ?1 AND owner = ?2) OR "
        "EXISTS (SELECT 1 FROM headers, jobs WHERE dataset = ?1 AND number = job AND owner = ?2)",
        {hash, owner});
  }));
  return found != 0;
}

absl::StatusOr<size_t> Datasets::CountOtherUploads(const std::string& owner,
                                                   const std::string& hash) {
  ASSIGN_OR_RETURN(const int64_t whole, store_.Read([&](Database& database) {
    return database.Integer("SELECT count(*) FROM uploads WHERE owner = ? AND hash != ?",
                            {owner, hash});
  }));
  return whole + store_.blobs().CountOtherDrafts(owner, hash);
}

absl::StatusOr<v1::DatasetHeader> Datasets::ReadHeader(const std::string& owner,
                                                       const std::string& hash) {
  ASSIGN_OR_RETURN(const bool has, Has(owner, hash));
  if (!has) return absl::NotFoundError("you have no such data set; upload it, then submit the job");
  BlobFolder& blobs = store_.blobs();
  ASSIGN_OR_RETURN(const Blob length, blobs.Peek(hash, 0, kFirstSectionAt));
  const uint64_t size = length.size() == kFirstSectionAt ? length.As<uint64_t>().front() : 0;
  if (size > kLargestHeader) {
    return BadInput("this is no data set, or its columns and categories take over ",
                    kLargestHeader / 1'000'000, " MB to describe");
  }
  ASSIGN_OR_RETURN(const Blob section, blobs.Peek(hash, kFirstSectionAt, size));
  return UnpackHeader(section);
}

void Datasets::DropExpired() {
  store_.blobs().DiscardDraftsIdleFor(kUploadSeconds);
  const std::lock_guard lock(mutex_);
  std::erase_if(expiries_, [&](const auto& entry) {
    const auto drop = [&](Database& database, std::set<std::string>& released) {
      released.insert(entry.first.first);
      return database.Run("DELETE FROM uploads WHERE hash = ? AND owner = ?",
                          {entry.first.first, entry.first.second});
    };
    return entry.second <= clock_() && store_.Write(drop).ok();
  });
}

}  // namespace accrete
