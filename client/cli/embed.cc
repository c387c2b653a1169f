#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <functional>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "base/files.h"
#include "base/status.h"
#include "client/cli/commands.h"
#include "client/cli/kept_columns.h"
#include "client/cli/new_rows.h"
#include "client/cli/sheet.h"
#include "client/cli/terminal.h"
#include "ensemble/model/featurizer.h"
#include "table/schema/columns.h"

namespace accrete::cli {
namespace {

constexpr const char* kColumn = "embedding";

// Gives the bytes for a block of rows, from the place of its first.
using BlockFormat = std::function<std::string(size_t first, const Matrix<float>& values)>;

absl::Status WriteBlocks(const Featurizer& featurizer, const Table& table,
                         const BlockFormat& format, const Sink& sink) {
  constexpr size_t kBlockValues = size_t{1} << 20;
  const size_t block = std::clamp<size_t>(kBlockValues / featurizer.width(), 1, 4096);
  for (size_t first = 0; first < table.rows; first += block) {
    const size_t end = std::min(table.rows, first + block);
    RETURN_IF_ERROR(sink(format(first, featurizer.Embed(table, RowRange(first, end)))));
  }
  return absl::OkStatus();
}

// Version 1.0 of NumPy's format, whose values start at a multiple of 64 bytes.
std::string NpyHeader(size_t rows, int width) {
  static_assert(std::endian::native == std::endian::little);
  constexpr char kSize = 118;
  std::string dictionary = absl::StrCat("{'descr': '<f4', 'fortran_order': False, 'shape': (", rows,
                                        ", ", width, "), }");
  dictionary.resize(kSize - 1, ' ');
  return absl::StrCat("\x93NUMPY", std::string{1, 0, kSize, 0}, dictionary, "\n");
}

absl::Status WriteNpy(const Featurizer& featurizer, const Table& table, const Sink& sink) {
  RETURN_IF_ERROR(sink(NpyHeader(table.rows, featurizer.width())));
  const auto format = [](size_t /*first*/, const Matrix<float>& values) {
    return std::string(reinterpret_cast<const char*>(values.values().data()),
                       values.values().size_bytes());
  };
  return WriteBlocks(featurizer, table, format, sink);
}

// Each with the shortest digits that read back as the same float.
std::vector<std::string> Spell(std::span<const float> values, const char* gap) {
  std::vector<std::string> cells;
  std::array<char, 32> digits{};
  for (const float value : values) {
    char* end = std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr;
    cells.push_back(std::isfinite(value) ? std::string(digits.data(), end) : gap);
  }
  return cells;
}

// CSV has a column for each value, and JSON Lines one list.
absl::Status WriteSheet(const Featurizer& featurizer, const Table& table, const TextTable& text,
                        const Flags& flags, const Sink& sink) {
  const Sheet::Format kind = Sheet::FormatOf(flags.out);
  const bool is_csv = kind == Sheet::Format::kCsv;
  std::vector<std::string> names(is_csv ? featurizer.width() : 1, kColumn);
  for (size_t k = 0; is_csv && k < names.size(); ++k) absl::StrAppend(&names[k], "_", k);
  ASSIGN_OR_RETURN(const auto kept, KeepColumns(text, flags.keep, names));
  Sheet sheet(std::move(names), kind);
  RETURN_IF_ERROR(sink(sheet.Drain()));
  const auto format = [&](size_t first, const Matrix<float>& values) {
    for (size_t row = 0; row < values.rows(); ++row) {
      std::vector<std::string> cells = Spell(values[row], is_csv ? "" : "null");
      if (!is_csv) cells = {absl::StrCat("[", absl::StrJoin(cells, ","), "]")};
      for (const TextColumn* column : kept) cells.push_back(sheet.Text((*column)[first + row]));
      sheet.AddRow(std::move(cells));
    }
    return sheet.Drain();
  };
  return WriteBlocks(featurizer, table, format, sink);
}

absl::StatusOr<Featurizer> ReadFeaturizer(const Flags& flags) {
  v1::FeaturizerSpec spec;
  if (flags.embed.layer) spec.set_layer(*flags.embed.layer);
  if (flags.embed.member) spec.set_member(*flags.embed.member);
  ASSIGN_OR_RETURN(const ModelFile file, ReadModelFile(flags.model));
  return At(flags.model, Featurizer::Cut(file, spec));
}

}  // namespace

absl::Status Embed(const Flags& flags) {
  std::vector<std::string> inputs = flags.rows;
  inputs.push_back(flags.model);
  if (!flags.out.empty()) RETURN_IF_ERROR(CheckOutput(flags.out, inputs));
  const bool is_npy = absl::EndsWithIgnoreCase(flags.out, ".npy");
  if (is_npy && !flags.keep.empty())
    return BadInput("--keep: a .npy file holds only the numbers; write CSV or .jsonl instead");
  ASSIGN_OR_RETURN(const Featurizer featurizer, ReadFeaturizer(flags));
  ASSIGN_OR_RETURN(const TextTable text, ReadRows(flags.rows, ColumnNames(featurizer.schema())));
  std::vector<std::string> notes;
  ASSIGN_OR_RETURN(const Table table,
                   ApplySchema(featurizer.schema(), text, RowRange(0, text.rows()), &notes));
  NoteAll(notes);
  const auto write = [&](const Sink& sink) {
    return is_npy ? WriteNpy(featurizer, table, sink)
                  : WriteSheet(featurizer, table, text, flags, sink);
  };
  return flags.out.empty() ? write(Print) : StreamFile(flags.out, write);
}

}  // namespace accrete::cli
