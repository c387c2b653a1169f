#include "table/read/read.h"

#include <filesystem>
#include <system_error>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/files.h"
#include "base/status.h"
#include "table/read/csv.h"
#include "table/read/decode.h"
#include "table/read/decompress.h"
#include "table/read/examples.h"
#include "table/read/idx.h"
#include "table/read/join.h"
#include "table/read/json_lines.h"
#include "table/read/limits.h"
#include "table/read/npy.h"
#include "table/read/npz.h"
#include "table/read/picture_files.h"
#include "table/read/pictures.h"
#include "table/read/tfrecord.h"
#include "table/read/typed_columns.h"

namespace accrete {
namespace {

// A header may start with a bracket too, but then hardly with a quoted key or an inner object.
bool IsJson(absl::string_view text) {
  text = absl::StripLeadingAsciiWhitespace(text);
  if (text.empty() || (text[0] != '{' && text[0] != '[')) return false;
  const absl::string_view inside = absl::StripLeadingAsciiWhitespace(text.substr(1));
  return absl::StartsWith(inside, text[0] == '{' ? "\"" : "{") || absl::StartsWith(inside, "}");
}

// Such a file is refused for its first line if that is no JSON, and not as a CSV for its columns.
bool IsNamedJsonLines(const std::string& name) {
  std::filesystem::path path = absl::AsciiStrToLower(name);
  if (path.extension() == ".gz" || path.extension() == ".zst") path = path.stem();
  return path.extension() == ".jsonl" || path.extension() == ".ndjson";
}

absl::StatusOr<TextTable> ParseText(Blob bytes, const std::string& name,
                                    const std::vector<std::string>& expected) {
  ASSIGN_OR_RETURN(bytes, DecodeText(bytes));
  if (bytes.size() > kLargestText)
    return BadInput("its text is past the limit of 4 GB; use a sample of its rows");
  const absl::string_view text = bytes.bytes();
  if (IsJson(text)) return ParseJsonLines(text);
  const bool is_blank = absl::StripLeadingAsciiWhitespace(text).empty();
  return IsNamedJsonLines(name) && !is_blank ? ParseJsonLines(text) : ParseCsv(text, expected);
}

absl::StatusOr<TextTable> Parse(Blob file, const std::string& name,
                                const std::vector<std::string>& expected) {
  // A first record's length may happen to be gzip's signature.
  if (!IsTfRecord(file.bytes())) {
    ASSIGN_OR_RETURN(file, Decompress(file));
  }
  const absl::string_view bytes = file.bytes();
  if (IsTfRecord(bytes)) return ParseExamples(bytes);
  if (IsNpy(bytes)) return ParseNpy(bytes);
  if (IsNpz(bytes)) return ParseNpz(bytes);
  if (IsIdx(bytes)) return ParseIdx(bytes);
  if (IsPicture(bytes)) return ParsePicture(bytes, name);
  if (ResemblesTfRecord(bytes)) return ParseExamples(bytes);
  return ParseText(std::move(file), name, expected);
}

TextTable Named(const std::string& name, TextTable table) {
  table.sources.front().name = name;
  for (std::string& note : table.notes) note = absl::StrCat(name, ": ", note);
  return table;
}

absl::StatusOr<TextTable> ReadOne(const std::string& path,
                                  const std::vector<std::string>& expected) {
  if (std::error_code unreadable; path != "-" && std::filesystem::is_directory(path, unreadable)) {
    ASSIGN_OR_RETURN(TextTable pictures, ReadPictureFolder(path));
    return Named(path, std::move(pictures));
  }
  ASSIGN_OR_RETURN(Blob file,
                   path == "-" ? ReadStandardInput(kLargestText) : ReadFile(path, kLargestText));
  return ParseTable(std::move(file), path == "-" ? "standard input" : path, expected);
}

}  // namespace

absl::StatusOr<TextTable> ParseTable(Blob file, const std::string& name,
                                     const std::vector<std::string>& expected) {
  if (IsTypedColumns(file.bytes())) return At(name, ParseTypedColumns(file.bytes()));
  ASSIGN_OR_RETURN(TextTable table, At(name, Parse(std::move(file), name, expected)));
  return Named(name, std::move(table));
}

absl::StatusOr<TextTable> ReadTable(const std::vector<std::string>& paths,
                                    const std::vector<std::string>& expected) {
  if (paths.empty()) return BadInput("name a file to read");
  std::vector<TextTable> tables;
  for (const std::string& path : paths) {
    const bool follows_text = !tables.empty() && tables.back().sources.front().has_lines;
    ASSIGN_OR_RETURN(TextTable file, ReadOne(path, follows_text ? tables.back().names : expected));
    RETURN_IF_ERROR(AddFile(std::move(file), tables));
  }
  return JoinSideBySide(std::move(tables));
}

}  // namespace accrete
