#ifndef ACCRETE_SERVER_STORE_DATASETS_H_
#define ACCRETE_SERVER_STORE_DATASETS_H_

#include <map>
#include <mutex>
#include <string>
#include <utility>

#include "accrete/v1/table.pb.h"
#include "server/store/store.h"

namespace accrete {

// Which users have which data sets. A user has one only by uploading all of it, and then for an
// hour or as long as a job of theirs uses it. Thread-safe.
class Datasets {
 public:
  // `store` outlives this.
  Datasets(Store& store, Clock clock) : store_(store), clock_(std::move(clock)) {}
  // Call it first.
  absl::Status Load();

  // Gives the owner a blob that the caller holds, once the owner has written it.
  absl::Status Grant(const std::string& owner, const std::string& hash);
  // Stores a blob from within the process and grants it. Gives its hash.
  absl::StatusOr<std::string> Add(const std::string& owner, const Blob& packed);

  absl::StatusOr<bool> Has(const std::string& owner, const std::string& hash);
  // Those besides this one that are whole or begun, and that no job has taken up.
  absl::StatusOr<size_t> CountOtherUploads(const std::string& owner, const std::string& hash);

  // It reads nothing else of the blob, which the caller holds. NotFound: the owner does not have
  // it.
  absl::StatusOr<v1::DatasetHeader> ReadHeader(const std::string& owner, const std::string& hash);

  void DropExpired();

 private:
  Store& store_;
  const Clock clock_;
  std::mutex mutex_;  // Guards the expiries, and keeps them in step with the store.
  std::map<std::pair<std::string, std::string>, double> expiries_;  // By hash and owner.
};

}  // namespace accrete

#endif  // ACCRETE_SERVER_STORE_DATASETS_H_
