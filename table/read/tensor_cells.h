#ifndef ACCRETE_TABLE_READ_TENSOR_CELLS_H_
#define ACCRETE_TABLE_READ_TENSOR_CELLS_H_

// How readers make the cells of table/tensor.h, and keep them in a text table.

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "table/read/text_table.h"
#include "table/tensor.h"

namespace accrete {

using Words = std::vector<uint32_t>;

// A cell without values, of up to three dimensions: the last is its channels.
// InvalidArgument: it has more dimensions, or more values than the limit.
absl::StatusOr<TensorCell> CellOfShape(std::span<const size_t> shape);

Words WordsOf(const TensorCell& cell);
// With the dimensions of `cell` and these values, which become bytes if that loses nothing.
Words WordsOf(TensorCell cell, std::span<const float> values);

// Of a column that has words.
std::span<const uint32_t> WordsAt(const TextColumn& column, size_t row);

// InvalidArgument: a column of so many bytes is past the limit.
absl::Status CheckColumnSize(size_t bytes);
// These check that limit.
absl::Status AppendCell(absl::string_view cell, TextColumn& column);
absl::Status AppendWords(std::span<const uint32_t> words, TextColumn& column);
absl::Status AppendTensor(const TensorCell& cell, TextColumn& column);

// A column of cells that are made in parallel. The error is that of the first which has one.
absl::StatusOr<TextColumn> CollectTensors(size_t count,
                                          const std::function<absl::StatusOr<Words>(size_t)>& make);

}  // namespace accrete

#endif  // ACCRETE_TABLE_READ_TENSOR_CELLS_H_
