#ifndef ACCRETE_BASE_STATUS_H_
#define ACCRETE_BASE_STATUS_H_

#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"

#define RETURN_IF_ERROR(expression)                           \
  do {                                                        \
    if (absl::Status failure = (expression); !failure.ok()) { \
      return failure;                                         \
    }                                                         \
  } while (false)

// Unwraps an absl::StatusOr into `target`, which may be a declaration.
#define ASSIGN_OR_RETURN(target, expression) \
  ACCRETE_ASSIGN_VIA(ACCRETE_JOIN(result_, __LINE__), target, expression)

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declarations.
#define ACCRETE_ASSIGN_VIA(result, target, expression) \
  auto result = (expression);                          \
  if (!result.ok()) return result.status();            \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)
#define ACCRETE_JOIN(left, right) ACCRETE_PASTE(left, right)
#define ACCRETE_PASTE(left, right) left##right

namespace accrete {

// The caller's input is wrong. The pieces should name the cause and the way out.
template <typename... Pieces>
absl::Status BadInput(const Pieces&... pieces) {
  return absl::InvalidArgumentError(absl::StrCat(pieces...));
}

// For code that takes either kind of result.
inline absl::Status StatusOf(const absl::Status& status) { return status; }

template <typename T>
absl::Status StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

// Says where a failure happened, keeping its code.
inline absl::Status At(absl::string_view place, const absl::Status& status) {
  if (status.ok()) return status;
  return {status.code(), absl::StrCat(place, ": ", status.message())};
}

template <typename T>
absl::StatusOr<T> At(absl::string_view place, absl::StatusOr<T> result) {
  if (result.ok()) return result;
  return At(place, result.status());
}

}  // namespace accrete

#endif  // ACCRETE_BASE_STATUS_H_
