#include "table/read/picture_files.h"

#include <re2/re2.h>

#include <algorithm>
#include <filesystem>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "base/files.h"
#include "base/status.h"
#include "base/text.h"
#include "base/unicode.h"
#include "table/read/limits.h"
#include "table/read/pictures.h"

namespace accrete {
namespace {

namespace fs = std::filesystem;

// Paths within the folder.
struct Listing {
  std::vector<fs::path> pictures;
  std::vector<fs::path> others;
};

// What desktops and archivers leave behind.
bool IsHidden(const std::string& name) {
  return absl::StartsWith(name, ".") || name == "__MACOSX" || name == "@eaDir" ||
         name == "Thumbs.db" || name == "desktop.ini";
}

absl::StatusOr<Listing> List(const fs::path& folder) {
  static const RE2 kPictureEnding(R"((?i)\.(png|jpe?g|jpe|jfif))");
  Listing listing;
  std::error_code error;
  fs::recursive_directory_iterator entry(folder, fs::directory_options::follow_directory_symlink,
                                         error);
  fs::path path = folder;
  for (; !error && entry != fs::end(entry); entry.increment(error)) {
    path = entry->path();
    if (std::cmp_greater(entry.depth(), kDeepestNesting)) {
      return BadInput(folder.string(), " has folders deeper than the limit of ", kDeepestNesting,
                      "; remove any link that leads back up");
    }
    if (IsHidden(path.filename())) {
      entry.disable_recursion_pending();
    } else if (std::error_code broken_link; !entry->is_directory(broken_link)) {
      const bool is_picture = RE2::FullMatch(path.extension().string(), kPictureEnding) &&
                              !entry->is_other(broken_link);
      (is_picture ? listing.pictures : listing.others).push_back(path.lexically_relative(folder));
    }
  }
  if (error) return BadInput("cannot list ", Printable(path.string()), ": ", error.message());
  std::ranges::sort(listing.pictures);
  std::ranges::sort(listing.others);
  return listing;
}

// A path is any bytes, and a cell is UTF-8.
std::string TextOf(const fs::path& path) {
  return IsUtf8(path.string()) ? path.string() : absl::CHexEscape(path.string());
}

absl::StatusOr<Words> ReadPicture(const fs::path& path) {
  ASSIGN_OR_RETURN(const Blob file, ReadFile(path, kLargestText));
  return At(Printable(TextOf(path)), DecodePicture(file.bytes()));
}

TextTable TableOf(TextColumn images, TextColumn files) {
  TextTable table;
  table.NumberRows(images.size());
  table.AddColumn("image", TextTable::Type::kImage, std::move(images));
  table.AddColumn("file", TextTable::Type::kFileName, std::move(files));
  return table;
}

void AddLabels(const std::vector<fs::path>& pictures, TextTable& table) {
  TextColumn labels;
  for (const fs::path& picture : pictures) labels.Append(Trim(TextOf(picture.parent_path())));
  if (labels.bytes() > 0) table.AddColumn("label", TextTable::Type::kUnknown, std::move(labels));
  const auto nested = std::ranges::find_if(
      pictures, [](const fs::path& picture) { return picture.parent_path().has_parent_path(); });
  if (nested == pictures.end()) return;
  table.notes.push_back(absl::StrCat(
      "Warning: pictures lie in folders within folders, so there are labels like ",
      Quote(TextOf(nested->parent_path())), ". Name the folder that has one for each class."));
}

}  // namespace

absl::StatusOr<TextTable> ReadPictureFolder(const std::string& folder) {
  ASSIGN_OR_RETURN(const Listing listing, List(folder));
  const std::vector<fs::path>& pictures = listing.pictures;
  if (pictures.empty()) {
    return BadInput(folder,
                    " is a folder without PNG or JPEG files; name the files in it to read those");
  }
  ASSIGN_OR_RETURN(TextColumn images, CollectTensors(pictures.size(), [&](size_t i) {
                     return ReadPicture(folder / pictures[i]);
                   }));
  TextColumn files;
  for (const fs::path& picture : pictures) files.Append(TextOf(folder / picture));
  TextTable table = TableOf(std::move(images), std::move(files));
  AddLabels(pictures, table);
  if (!listing.others.empty()) {
    table.notes.push_back(absl::StrCat("Passed over ", Count(listing.others.size(), "file"),
                                       " not named like a PNG or JPEG, such as ",
                                       Quote(TextOf(listing.others.front())), "."));
  }
  return table;
}

absl::StatusOr<TextTable> ParsePicture(absl::string_view bytes, const std::string& name) {
  ASSIGN_OR_RETURN(TextColumn images,
                   CollectTensors(1, [&](size_t) { return DecodePicture(bytes); }));
  TextColumn files;
  files.Append(TextOf(name));
  return TableOf(std::move(images), std::move(files));
}

}  // namespace accrete
