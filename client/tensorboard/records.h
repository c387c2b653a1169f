#ifndef ACCRETE_CLIENT_TENSORBOARD_RECORDS_H_
#define ACCRETE_CLIENT_TENSORBOARD_RECORDS_H_

// The framing of a TFRecord file: each record's length and its bytes, both with a checksum.

#include <optional>
#include <string>

#include "absl/strings/string_view.h"

namespace accrete::tensorboard {

void AppendRecord(absl::string_view record, std::string& file);

// Takes the first record off `file`. If that is cut short or damaged, `file` stays as it is.
std::optional<absl::string_view> TakeRecord(absl::string_view& file);

}  // namespace accrete::tensorboard

#endif  // ACCRETE_CLIENT_TENSORBOARD_RECORDS_H_
