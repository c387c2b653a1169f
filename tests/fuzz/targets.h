#ifndef ACCRETE_TESTS_FUZZ_TARGETS_H_
#define ACCRETE_TESTS_FUZZ_TARGETS_H_

// Each takes any bytes, and must return without a crash, a hang or a sanitizer's complaint.
// The result says whether the input was accepted.

#include "absl/strings/string_view.h"

namespace accrete {

// As a training file with the label y, and then as rows to predict.
bool FuzzTable(absl::string_view bytes);
// As a file of tensors, and as the one record of a TFRecord file whose checksums are right.
bool FuzzTensors(absl::string_view bytes);
bool FuzzSpec(absl::string_view bytes);
// As a model file whose checksum is first made right, or nothing would get past it.
bool FuzzModel(absl::string_view bytes);

}  // namespace accrete

#endif  // ACCRETE_TESTS_FUZZ_TARGETS_H_
