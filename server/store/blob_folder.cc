#include "server/store/blob_folder.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "base/status.h"

namespace accrete {
namespace {

constexpr size_t kPieceBytes = size_t{256} << 10;
constexpr size_t kWriterLetters = 16;

std::string BlobName(const std::string& hash) { return "blobs/" + hash; }

std::string DraftPrefix(const std::string& writer) {
  return "drafts/" + Hash(writer).substr(0, kWriterLetters);
}

absl::Status Damaged(const std::string& hash, absl::string_view state) {
  return absl::DataLossError(
      absl::StrCat(BlobName(hash), " in the state folder is ", state,
                   "; copy that file back from a backup, or if it is a table, submit it again"));
}

absl::Status ReadPieces(FileSystem& files, const std::string& name, uint64_t begin, uint64_t end,
                        const Sink& sink) {
  for (uint64_t offset = begin; offset < end; offset += kPieceBytes) {
    ASSIGN_OR_RETURN(const Blob piece,
                     files.Read(name, offset, std::min<uint64_t>(kPieceBytes, end - offset)));
    RETURN_IF_ERROR(sink(piece.bytes()));
  }
  return absl::OkStatus();
}

absl::Status ReadChecked(FileSystem& files, const std::string& hash, uint64_t size,
                         const Sink& sink) {
  const uint64_t last = size - std::min<uint64_t>(size, kPieceBytes);
  Hasher hasher;
  RETURN_IF_ERROR(ReadPieces(files, BlobName(hash), 0, last, [&](absl::string_view piece) {
    hasher.Add(piece);
    return sink(piece);
  }));
  ASSIGN_OR_RETURN(const Blob tail, files.Read(BlobName(hash), last, size - last));
  hasher.Add(tail.bytes());
  return hasher.Finish() == hash ? sink(tail.bytes()) : Damaged(hash, "damaged");
}

}  // namespace

absl::Status BlobFolder::Draft::Append(const Blob& bytes) {
  absl::Status status = bytes.size() > size_ - written_
                            ? BadInput("the upload is longer than it was said to be")
                            : folder_->files_.Append(name_, bytes);
  // On a full disk, the space is worth more than the head start.
  if (!status.ok()) Discard();
  hasher_.Add(bytes.bytes());
  written_ += bytes.size();
  return status;
}

absl::Status BlobFolder::Draft::Finish() {
  absl::Status status = hasher_.Finish() == hash_
                            ? folder_->Publish(name_, hash_)
                            : BadInput("the upload does not match its hash; send it again");
  is_published_ = status.ok();
  Discard();
  return status;
}

void BlobFolder::Draft::Discard() {
  if (!is_published_) folder_->files_.Remove(name_).IgnoreError();
}

BlobFolder::BlobFolder(FileSystem& files, Clock clock)
    : files_(files), clock_(std::move(clock)), publisher_([this](const Combiner::Work& batch) {
        batch();
        const absl::Status synced = files_.Sync("blobs");
        for (absl::Status* outcome : std::exchange(unsynced_, {})) outcome->Update(synced);
      }) {}

absl::Status BlobFolder::Publish(const std::string& draft, const std::string& hash) {
  absl::Status outcome = files_.Sync(draft);
  if (!outcome.ok()) return outcome;
  publisher_.Run([&] {
    outcome = files_.Rename(draft, BlobName(hash));
    unsynced_.push_back(&outcome);
  });
  return outcome;
}

absl::StatusOr<std::vector<std::string>> BlobFolder::Open() {
  RETURN_IF_ERROR(files_.MakeFolder("blobs"));
  RETURN_IF_ERROR(files_.MakeFolder("drafts"));
  RETURN_IF_ERROR(files_.Sync("."));
  // Files of other names are not ours to remove.
  ASSIGN_OR_RETURN(const std::vector<std::string> drafts, files_.List("drafts"));
  for (const std::string& name : drafts) {
    if (name.size() > kWriterLetters && IsHash(name.substr(kWriterLetters)))
      drafts_["drafts/" + name] = clock_();
  }
  ASSIGN_OR_RETURN(std::vector<std::string> hashes, files_.List("blobs"));
  std::erase_if(hashes, [](const std::string& name) { return !IsHash(name); });
  return hashes;
}

BlobFolder::Hold BlobFolder::Keep(const std::string& hash) {
  const std::lock_guard lock(mutex_);
  return {this, [this, entry = held_.insert(hash)](void* /*folder*/) {
            const std::lock_guard releasing(mutex_);
            held_.erase(entry);
          }};
}

bool BlobFolder::Remove(const std::string& hash) {
  const std::lock_guard lock(mutex_);
  if (held_.contains(hash)) return false;
  const absl::Status removed = files_.Remove(BlobName(hash));
  return removed.ok() || absl::IsNotFound(removed);
}

std::shared_ptr<void> BlobFolder::Claim(const std::string& draft) {
  const std::lock_guard lock(mutex_);
  const auto [entry, is_new] = drafts_.try_emplace(draft);
  if (!is_new && !std::exchange(entry->second, std::nullopt)) return nullptr;
  return {this, [this, draft](void* /*folder*/) {
            const std::lock_guard releasing(mutex_);
            drafts_[draft] = clock_();
            if (absl::IsNotFound(files_.Size(draft).status())) drafts_.erase(draft);
          }};
}

absl::StatusOr<std::optional<BlobFolder::Draft>> BlobFolder::Begin(const std::string& writer,
                                                                   const std::string& hash,
                                                                   uint64_t size) {
  if (!IsHash(hash)) return BadInput("a blob is named by its SHA-256, in lower-case hexadecimal");
  Draft draft;
  draft.folder_ = this;
  draft.name_ = DraftPrefix(writer) + hash;
  draft.hash_ = hash;
  draft.size_ = size;
  draft.claim_ = Claim(draft.name_);
  if (draft.claim_ == nullptr) return std::nullopt;
  if (files_.Size(draft.name_).value_or(0) > size) draft.Discard();
  RETURN_IF_ERROR(files_.Append(draft.name_, Blob()));
  ASSIGN_OR_RETURN(draft.written_, files_.Size(draft.name_));
  RETURN_IF_ERROR(ReadPieces(files_, draft.name_, 0, draft.written_, [&](absl::string_view piece) {
    draft.hasher_.Add(piece);
    return absl::OkStatus();
  }));
  return draft;
}

absl::Status BlobFolder::Put(const std::string& hash, const Blob& blob) {
  const std::string draft = DraftPrefix("") + hash;
  files_.Remove(draft).IgnoreError();
  absl::Status status = files_.Append(draft, blob);
  if (status.ok()) status = Publish(draft, hash);
  if (!status.ok()) files_.Remove(draft).IgnoreError();
  return status;
}

size_t BlobFolder::CountOtherDrafts(const std::string& writer, const std::string& hash) {
  const std::string prefix = DraftPrefix(writer);
  const std::lock_guard lock(mutex_);
  return std::ranges::count_if(drafts_, [&](const auto& entry) {
    return absl::StartsWith(entry.first, prefix) && !absl::EndsWith(entry.first, hash);
  });
}

void BlobFolder::DiscardDraftsIdleFor(double seconds) {
  const std::lock_guard lock(mutex_);
  std::erase_if(drafts_, [&](const auto& entry) {
    if (!entry.second || clock_() < *entry.second + seconds) return false;
    files_.Remove(entry.first).IgnoreError();
    return true;
  });
}

absl::StatusOr<Source> BlobFolder::Read(const std::string& hash) {
  const Hold hold = Keep(hash);
  const absl::StatusOr<uint64_t> size = files_.Size(BlobName(hash));
  if (!size.ok()) return absl::IsNotFound(size.status()) ? Damaged(hash, "missing") : size.status();
  return Source{*size, [this, hash, hold, size = *size](const Sink& sink) {
                  return ReadChecked(files_, hash, size, sink);
                }};
}

absl::StatusOr<Blob> BlobFolder::ReadIfWithin(const std::string& hash, size_t bytes) {
  ASSIGN_OR_RETURN(const uint64_t size, files_.Size(BlobName(hash)));
  if (size > bytes) return absl::OutOfRangeError("the blob is too large to be read whole");
  ASSIGN_OR_RETURN(Blob blob, Peek(hash, 0, size));
  if (Hash(blob.bytes()) != hash) return Damaged(hash, "damaged");
  return blob;
}

bool BlobFolder::IsIntact(const std::string& hash) {
  const absl::StatusOr<Source> source = Read(hash);
  return source.ok() &&
         source->write([](absl::string_view /*piece*/) { return absl::OkStatus(); }).ok();
}

absl::StatusOr<Blob> BlobFolder::Peek(const std::string& hash, uint64_t offset, size_t length) {
  return files_.Read(BlobName(hash), offset, length);
}

}  // namespace accrete
