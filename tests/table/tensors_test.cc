#include <png.h>

#include "absl/strings/escaping.h"
#include "absl/strings/str_join.h"
#include "client/tensorboard/records.h"
#include "table/read/read.h"
#include "table/read/tensor_cells.h"
#include "table/schema/columns.h"
#include "table/schema/typical.h"
#include "tests/support/checks.h"
#include "tests/support/files.h"
#include "tests/support/tables.h"

namespace accrete {
namespace {

using namespace std::string_literals;  // NOLINT(google-build-using-namespace)
using testing::Contains;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;
using Texts = std::vector<std::string>;

// NumPy, Pillow and protobuf wrote these.
std::string Sample(const std::string& ending) {
  return std::string(Must(ReadFile(ACCRETE_SOURCES "/tests/data/tensors." + ending)).bytes());
}

absl::StatusOr<TextTable> Parse(const std::string& bytes) {
  return ParseTable(Blob::Own(bytes), "t", {});
}

// Such as "1x2x1 bytes 7 8".
std::string Spell(std::span<const uint32_t> words) {
  const TensorCell cell = TensorCell::Of(words);
  std::vector<float> values(cell.size());
  cell.CopyTo(values.data());
  return words.empty() ? ""
                       : absl::StrCat(cell.height, "x", cell.width, "x", cell.channels,
                                      cell.has_bytes ? " bytes " : " ", absl::StrJoin(values, " "));
}

Texts CellsOf(const TextTable& table, const std::string& name) {
  const size_t place = Must(table.Find(name));
  Texts cells;
  for (size_t row = 0; row < table.rows(); ++row) {
    cells.push_back(table.HasWords(place) ? Spell(WordsAt(table.columns[place], row))
                                          : std::string(table.columns[place][row]));
  }
  return cells;
}

std::string Npy(const std::string& type, const std::string& shape, const std::string& items) {
  const std::string header =
      "{'descr': '" + type + "', 'fortran_order': False, 'shape': (" + shape + "), }\n";
  return "\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header + items;
}

std::string Records(const Texts& records) {
  std::string file;
  for (const std::string& record : records) tensorboard::AppendRecord(record, file);
  return file;
}

std::string GreyPng(uint32_t height, uint32_t width, uint8_t shade) {
  png_image png{.version = PNG_IMAGE_VERSION, .width = width, .height = height};
  const std::vector<uint8_t> pixels(size_t{height} * width, shade);
  size_t size = pixels.size() + 1000;
  std::string file(size, '\0');
  EXPECT_NE(png_image_write_to_memory(&png, file.data(), &size, 0, pixels.data(), 0, nullptr), 0);
  return file.substr(0, size);
}

// The column x has these JSON values.
TextTable ColumnOf(const Texts& values) {
  std::string lines;
  for (size_t i = 0; i < values.size(); ++i)
    absl::StrAppend(&lines, R"({"x": )", values[i], R"(, "y": )", i % 2, "}\n");
  return Must(Parse(lines));
}

absl::StatusOr<LearnedColumn> Learn(const Texts& values, const std::string& options = "") {
  const v1::JobSpec spec = Spec("columns: {x: {" + options + "}}");
  return LearnColumn({ColumnOf(values), 0, RowRange(0, values.size())}, spec.columns(0));
}

// Such as "IMAGE 8 8 1".
std::string KindOf(const Texts& values, const std::string& options = "") {
  const v1::Column column = Must(Learn(values, options)).column;
  EXPECT_TRUE(HasSoundShape(column));
  std::string kind = v1::Column::Type_Name(column.type());
  for (const int length : column.shape()) absl::StrAppend(&kind, " ", length);
  return kind;
}

// A new cell, as the column has it.
absl::StatusOr<std::string> Apply(const v1::Column& column, const std::string& value) {
  v1::Schema schema;
  *schema.add_columns() = column;
  ASSIGN_OR_RETURN(const Table table, ApplySchema(schema, ColumnOf({value}), RowRange(0, 1)));
  return Spell(table.Tokens(0, 0));
}

std::string List(size_t count, const std::string& item) {
  return "[" + absl::StrJoin(Texts(count, item), ",") + "]";
}

std::string InBase64(const std::string& file) { return '"' + absl::Base64Escape(file) + '"'; }

TextTable Curves(int rows, double scale = 1) {
  Texts curves;
  for (int i = 0; i < rows; ++i) curves.push_back(List(1 + i % 3, absl::StrCat(scale * (i + 0.5))));
  return ColumnOf(curves);
}

TEST(Arrays, GiveAColumnForEachFieldAndEachArray) {
  const TextTable fields = Must(Parse(Sample("npy")));
  EXPECT_EQ(CellsOf(fields, "y"), (Texts{"-1", "0", "300"}));
  EXPECT_EQ(CellsOf(fields, "name"), (Texts{"é", "ab", ""}));
  EXPECT_EQ(CellsOf(fields, "curve")[0], "1x2x2 -1 -0.5 0 0.5");

  const TextTable arrays = Must(Parse(Sample("npz")));
  EXPECT_EQ(CellsOf(arrays, "x"), (Texts{"1x2x3 bytes 0 1 2 3 4 5", "1x2x3 bytes 6 7 8 9 10 11"}));
  EXPECT_EQ(CellsOf(arrays, "y"), (Texts{"true", "false"}));
  EXPECT_THAT(arrays.notes, ElementsAre(HasSubstr("Passed over 'version'")));

  EXPECT_EQ(CellsOf(Must(Parse(Gzip(Sample("idx")))), "values"),
            (Texts{"1x2x2 1 -2 300 4", "1x2x2 bytes 5 6 7 8"}));
}

TEST(Arrays, AreRefusedWithTheCause) {
  std::string flipped = Sample("npz");
  flipped[90] ^= 1;
  std::string bomb = Sample("npz");
  bomb[bomb.find("PK\1\2") + 27] = 0x7f;
  const std::vector<std::pair<std::string, std::string>> cases = {
      {Npy("|O", "2,", "pickle"), "pickled"},
      {Npy("<c8", "1,", "12345678"), "dtype '<c8'"},
      {Npy("<f4", "2,", "1234"), "takes 8 bytes, but the file has 4"},
      {Npy("|u1", "1,", "12"), "takes 1 bytes, but the file has 2"},
      {Npy("|u1", "4294967296, 4294967296", ""), "cut short"},
      {Npy("|u1", "99999999999, 0", ""), "empty"},
      {Npy("|u1", "1, 1, 1, 1, 2", "12"), "4 dimensions"},
      {Npy("|u1", "1, 1048577", std::string(1048577, '1')), "past the limit of 1048576"},
      {Npy("|S1", "1, 2", "ab"), "several strings"},
      {Npy("|S1", "2,", "a\xff"), "row 2 has bytes that are not UTF-8"},
      {Sample("npy").substr(0, 40), "header is damaged"},
      {Sample("idx").substr(0, 9), "cut short"},
      {Sample("idx").substr(0, 20), "cut short"},
      {Gzip(Sample("idx")).substr(0, 30), "truncated or damaged at byte"},
      {Sample("npz").substr(0, 300), "cut short or damaged"},
      {flipped, "x.npy: the .npz file is cut short or damaged"},
      {bomb, "decompresses to more than"},
  };
  for (const auto& [bytes, words] : cases) EXPECT_TRUE(Refused(Parse(bytes), words));
}

TEST(Arrays, JoinSideBySideAndEndToEnd) {
  const Scratch folder;
  folder.Write("X1", Npy("|u1", "1, 1, 2", "\1\2"));
  folder.Write("X2", Npy("|u1", "1, 1, 2", "\3\4"));
  folder.Write("y", Npy("|i1", "2, 1", "\5\xff"));
  folder.Write("more", "a,b\n1,2\n3,4\n");
  folder.Write("headless", "5,6\n7,8\n9,0\n");
  const TextTable table =
      Must(ReadTable({folder / "X1", folder / "y", folder / "X2", folder / "more"}, {}));
  EXPECT_THAT(table.names, ElementsAre("image", "label", "a", "b"));
  EXPECT_EQ(CellsOf(table, "image"), (Texts{"1x1x2 bytes 1 2", "1x1x2 bytes 3 4"}));
  EXPECT_EQ(CellsOf(table, "label"), (Texts{"5", "-1"}));
  EXPECT_THAT(table.Place(1, 2), HasSubstr("more: line 3"));
  EXPECT_TRUE(Refused(ReadTable({folder / "X1", folder / "y"}, {}), "has 1 row and"));
  folder.Write("wider", Npy("|u1", "1, 1, 3", "123"));
  EXPECT_TRUE(Refused(ReadTable({folder / "X1", folder / "wider"}, {}), "both be the column"));
  EXPECT_TRUE(Refused(ReadTable({folder / "more", folder / "headless"}, {}), "same columns"));
}

TEST(Examples, GiveEachKindOfFeature) {
  const TextTable table = Must(Parse(Records({Sample("example"), ""})));
  EXPECT_EQ(CellsOf(table, "curve"), (Texts{"1x1x3 0.5 -2 3", ""}));
  EXPECT_EQ(CellsOf(table, "raw")[0], "2x3x1 bytes 0 1 2 3 4 5");
  EXPECT_EQ(CellsOf(table, "tags")[0], "[7, -1099511627776]");
  EXPECT_EQ(CellsOf(table, "name")[0], "[é, b]");
  EXPECT_EQ(CellsOf(table, "y")[0], "0.1");
}

TEST(Examples, JoinThoughOneFileHasOnlySingleUnpackedValues) {
  const Scratch folder;
  folder.Write("one", Records({"\n\x12\n\x10\n\5curve\x12\7\x12\5\x0d\0\0\xc0\x3f"s}));
  folder.Write("two", Records({Sample("example")}));
  EXPECT_EQ(CellsOf(Must(ReadTable({folder / "one", folder / "two"}, {})), "curve"),
            (Texts{"1x1x1 1.5", "1x1x3 0.5 -2 3"}));
}

TEST(Examples, AreRefusedByPositionWhereverTheyAreDamagedOrCut) {
  const std::string file = Records(Texts(3, Sample("example")));
  const size_t size = file.size() / 3;
  for (size_t place = 0; place < file.size(); ++place) {
    const std::string record =
        absl::StrCat("record ", place / size + 1, ", at byte ", place / size * size, ", is ");
    std::string damaged = file;
    damaged[place] ^= 0x10;
    EXPECT_TRUE(Refused(Parse(damaged), record + "damaged")) << place;
    if (place < 12 || place % size == 0) continue;
    EXPECT_TRUE(Refused(Parse(file.substr(0, place)), record + "cut short")) << place;
  }
  EXPECT_TRUE(Refused(Parse(Records({Sample("example"), "\x12\0"s})),
                      absl::StrCat("record 2, at byte ", size, ", is no tf.train.Example")));
  EXPECT_TRUE(Refused(Parse(Gzip(file).substr(0, 100)), "record 1, at byte 0, is cut short"));
}

TEST(Pictures, AreUprightSmallAndWhole) {
  EXPECT_THAT(CellsOf(Must(Parse(Sample("png"))), "image")[0], StartsWith("8x6x3 bytes 0 5 10 15"));
  EXPECT_THAT(CellsOf(Must(Parse(Sample("jpg"))), "image")[0], StartsWith("6x8x3 bytes"));
  EXPECT_THAT(CellsOf(Must(Parse(GreyPng(512, 1024, 9))), "image")[0],
              StartsWith("128x256x1 bytes 9 9"));
  for (const std::string& file : {Sample("png"), Sample("jpg")})
    EXPECT_TRUE(Refused(Parse(file.substr(0, file.size() - 30)), "cannot be read"));
  std::string padded = Sample("jpg");
  padded.insert(padded.find("\xff\xdb"), 3, '\0');
  EXPECT_EQ(CellsOf(Must(Parse(padded)), "image"), CellsOf(Must(Parse(Sample("jpg"))), "image"));
  EXPECT_TRUE(Refused(Parse(padded.substr(0, padded.size() - 30)), "cut short"));
  std::string huge = Sample("jpg");
  huge.replace(huge.find("\xff\xc0") + 5, 4, "\x40\0\x40\0"s);
  EXPECT_TRUE(Refused(Parse(huge), "16384 x 16384 pixels is past the limit"));
}

TEST(Pictures, InAFolderAreLabelledByTheirSubfolders) {
  const Scratch folder;
  for (const char* name : {"dog", "cat", ".cache", "none"})
    std::filesystem::create_directory(folder / name);
  for (uint8_t shade = 0; const char* name : {"dog/1.png", "cat/b.PNG", "cat/a.jpg", "dog/2.png"})
    folder.Write(name, GreyPng(1, 2, ++shade));
  for (const char* name : {".cache/1.png", "cat/._a.jpg", "dog/Thumbs.db", "notes.txt"})
    folder.Write(name, "junk");
  const TextTable table = Must(ReadTable({folder / ""}, {}));
  EXPECT_EQ(CellsOf(table, "label"), (Texts{"cat", "cat", "dog", "dog"}));
  EXPECT_EQ(CellsOf(table, "image")[0], "1x2x1 bytes 3 3");
  EXPECT_THAT(CellsOf(table, "file")[0], EndsWith("/cat/a.jpg"));
  EXPECT_THAT(table.notes, ElementsAre(HasSubstr("Passed over 1 file")));
  const Dataset dataset = Must(PrepareDataset(table, Spec("label: label"))).dataset;
  EXPECT_THAT(ColumnNames(dataset.schema), ElementsAre("image"));

  EXPECT_THAT(Must(ReadTable({folder / "cat"}, {})).names, ElementsAre("image", "file"));
  EXPECT_TRUE(Refused(ReadTable({folder / "none"}, {}), "without PNG or JPEG"));
  folder.Write("cat/c.jpg", "GIF89a");
  EXPECT_TRUE(Refused(ReadTable({folder / "cat"}, {}), "c.jpg: this is no PNG or JPEG"));
  std::filesystem::create_directory_symlink(".", folder / "dog/loop");
  EXPECT_TRUE(Refused(ReadTable({folder / "dog"}, {}), "deeper than the limit"));
}

TEST(TypedColumns, TakeWordsOnlyIfTheyAreSound) {
  const auto file = [](const std::string& type, const std::string& cell) {
    return absl::StrCat("accrete-columns\n",
                        R"({"name": "X", "rows": 1, "columns": [{"name": "a", "type": ")", type,
                        "\"}]}\n", std::string{static_cast<char>(cell.size()), 0, 0, 0}, cell);
  };
  const std::string words = "\1\0\0\0\1\0\0\0\1\0\0\0\2\0\0\0\7\6\0\0"s;
  EXPECT_EQ(CellsOf(Must(Parse(file("array", words))), "a")[0], "1x1x2 bytes 7 6");
  EXPECT_EQ(CellsOf(Must(Parse(file("encoded_image", GreyPng(1, 1, 4)))), "a")[0], "1x1x1 bytes 4");
  EXPECT_TRUE(Refused(Parse(file("image", words.substr(0, 16))), "damaged"));
}

TEST(TensorColumns, GetTheirTypeFromTheirCells) {
  EXPECT_EQ(KindOf({"[1, 2]", "null", "[3, null]"}), "VECTOR 2");
  EXPECT_EQ(KindOf({R"(["", "NaN", 1])"}), "VECTOR 3");
  EXPECT_EQ(KindOf({List(31, "1")}), "VECTOR 31");
  EXPECT_EQ(KindOf({List(32, "1")}), "SEQUENCE 32 1");
  EXPECT_EQ(KindOf({"[0.5]", "[]", "[1, 2, 3]"}), "SEQUENCE 3 1");
  EXPECT_EQ(KindOf({"[[1, 2]]", List(9, "[3, 4]")}), "SEQUENCE 11 2");
  EXPECT_EQ(KindOf({List(9, List(5, "0.5"))}), "SEQUENCE 9 5");
  EXPECT_EQ(KindOf({List(9, List(5, "7"))}), "IMAGE 9 5 1");
  EXPECT_EQ(KindOf({List(5, List(5, "0.5"))}), "IMAGE 5 5 1");
  EXPECT_EQ(KindOf({List(3, List(6, List(7, "1")))}), "IMAGE 6 7 3");
  const std::string wide = InBase64(GreyPng(50, 100, 1));
  EXPECT_EQ(KindOf({wide, InBase64(Sample("png")), wide}), "IMAGE 32 64 3");
  // Sets of codes, and codes in quotes.
  EXPECT_EQ(KindOf({"[12, 55]", "[7]", "[3]"}), "TEXT");
  EXPECT_EQ(KindOf({R"(["1", "2"])", R"(["3", "4"])", R"(["5", "6"])"}), "TEXT");
}

TEST(TensorColumns, FollowTheSpec) {
  EXPECT_EQ(KindOf({List(40, "1")}, "type: vector"), "VECTOR 40");
  EXPECT_EQ(KindOf({"[12, 55]", "[7]"}, "type: sequence"), "SEQUENCE 2 1");
  EXPECT_EQ(KindOf({List(6, "1")}, "shape: [9, 2]"), "SEQUENCE 9 2");
  EXPECT_EQ(KindOf({List(6, "1")}, "shape: [2, 3, 1]"), "IMAGE 2 3 1");
  EXPECT_EQ(KindOf({InBase64(Sample("png"))}, "shape: [4, 4]"), "IMAGE 4 4 3");
  EXPECT_EQ(KindOf({"[1, 2]"}, "type: text"), "TEXT");
  EXPECT_TRUE(Refused(Learn({List(6, "1")}, "type: image"), "needs `shape: [height"));
  EXPECT_TRUE(Refused(Learn({"[1]"}, "type: vector, shape: [1, 1]"), "needs `shape: [values]"));
  EXPECT_TRUE(Refused(Learn({"[1]"}, "shape: [9999, 9999, 3]"), "past the limit"));
  EXPECT_TRUE(Refused(Learn({"[[1, 2], [3]]"}), "line 1, column 'x': its inner lists have 2 and"));
  EXPECT_TRUE(Refused(Learn({R"("[1. 2. ... 9.]")"}), "from '... 9.]' on"));
  EXPECT_TRUE(Refused(Learn(Texts(1100, "[[[0.5]]]"), "shape: [1000, 1000, 1]"), "limit of 4 GB"));
}

TEST(TensorColumns, MeasureFiniteValuesByChannel) {
  const v1::Column column =
      Must(Learn({"[[1, 5, null], [3, 5, null]]", "[[Infinity, 5, NaN]]"})).column;
  EXPECT_THAT(column.means(), ElementsAre(2, 5, 0));
  EXPECT_THAT(column.deviations(), ElementsAre(1, 1, 1));
  EXPECT_THAT(Must(Learn({"[1000000.5]", "[1000001.5]"})).column.deviations(), ElementsAre(0.5));
  EXPECT_THAT((Table{2, FieldsFromValues(column, {kGap, kGap})}.Tokens(0, 1)), IsEmpty());
}

TEST(TensorColumns, ShapeNewCellsOrRefuseThem) {
  const v1::Column vector = Must(Learn({"[1, 2]"})).column;
  EXPECT_EQ(Must(Apply(vector, R"("[1.5 nan]")")), "1x1x2 1.5 nan");
  EXPECT_TRUE(Refused(Apply(vector, "[1, 2, 3]"), "it has 3 values, but the column has 2"));

  const v1::Column sequence = Must(Learn({"[[1, 2], [3, 4]]"})).column;
  EXPECT_EQ(Must(Apply(sequence, "[1, 2, 3, 4]")), "1x2x2 bytes 1 2 3 4");
  EXPECT_EQ(Must(Apply(sequence, "[[1, null], [null, null], [NaN, NaN]]")), "1x1x2 1 nan");
  EXPECT_TRUE(Refused(Apply(sequence, List(6, "1")), "`shape: [3, 2]`"));
  EXPECT_TRUE(Refused(Apply(sequence, "[[1], [2]]"), "not in steps of 2"));

  const v1::Column grey = Must(Learn({"[[[1], [2]]]"})).column;
  EXPECT_EQ(Must(Apply(grey, "[[[255, 0, 0], [0, 0, 255]]]")), "1x2x1 bytes 76 29");
  EXPECT_EQ(Must(Apply(grey, InBase64(GreyPng(7, 9, 200)))), "1x2x1 bytes 200 200");
  EXPECT_TRUE(Refused(Apply(grey, "[[[1, 2]]]"), "it has 2 channels"));
  EXPECT_TRUE(Refused(Apply(grey, "7"), "it has 1 value"));
  const v1::Column colour = Must(Learn({"[[[1, 2, 3], [4, 5, 6]]]"})).column;
  EXPECT_EQ(Must(Apply(colour, "[[[8], [9]]]")), "1x2x3 bytes 8 8 8 9 9 9");
}

TEST(TensorColumns, AreInputsAndNothingElse) {
  const TextTable table = Must(Parse(Sample("npy")));
  for (const char* use : {"label: curve", "weight: curve", "group: curve", "order_by: curve",
                          "columns: {curve: number}"}) {
    EXPECT_TRUE(Refused(PrepareDataset(table, Spec(use)), "'curve' holds ")) << use;
  }
  EXPECT_TRUE(Refused(PrepareDataset(Curves(20), Spec("label: x")), "'x' holds tensors"));
  EXPECT_TRUE(Refused(PrepareDataset(Curves(20), Spec("columns: {x: {monotone: increasing}}")),
                      "several values"));
}

TEST(TensorColumns, AreSplitAndComparedLikeOthers) {
  const PreparedDataset small = Must(PrepareDataset(Curves(100), Spec()));
  Must(UnpackDataset(PackDataset(small.dataset)));
  EXPECT_EQ(small.dataset.split.folds(), 4);
  EXPECT_THAT(small.notes, IsEmpty());
  EXPECT_EQ(Must(PrepareDataset(Curves(5000), Spec())).dataset.split.kind(), v1::Split::HOLD_OUT);
  EXPECT_TRUE(Refused(PrepareDataset(ColumnOf(Texts(9, "[1, 2]")), Spec()), "same in every row"));

  const TextTable seen = Curves(10);
  EXPECT_THAT(Must(PrepareDataset(Curves(100), Spec(), &seen)).notes,
              Contains(HasSubstr("10 of the 10 rows")));
  const PreparedDataset again =
      Must(PrepareDataset(Curves(100, 255), Spec(), nullptr, {}, {.like = &small.dataset.schema}));
  EXPECT_THAT(again.notes, Contains(HasSubstr("'x' has another scale")));
  EXPECT_NEAR(again.dataset.schema.columns(0).means(0),
              255 * small.dataset.schema.columns(0).means(0), 0.1);
}

}  // namespace

}  // namespace accrete
