#ifndef ACCRETE_TABLE_READ_TFRECORD_H_
#define ACCRETE_TABLE_READ_TFRECORD_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

// The framing of a TFRecord file: each record's length and its bytes, both with a checksum.

namespace accrete {

// The format has no signature, so this goes by the checksum of the first length.
bool IsTfRecord(absl::string_view bytes);
// Whether it starts much like a file of examples, if that checksum fails.
bool ResemblesTfRecord(absl::string_view bytes);

// InvalidArgument, with the record's number and position: one is damaged or cut short.
absl::StatusOr<std::vector<absl::string_view>> SplitRecords(absl::string_view file);

// "record 7, at byte 5120", for one of the file's records and its place among them.
std::string PlaceOfRecord(absl::string_view file, absl::string_view record, size_t index);

}  // namespace accrete

#endif  // ACCRETE_TABLE_READ_TFRECORD_H_
