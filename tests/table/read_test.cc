#include "table/read/read.h"

#include "absl/strings/str_cat.h"
#include "table/read/limits.h"
#include "tests/support/checks.h"
#include "tests/support/files.h"
#include "tests/support/tables.h"

namespace accrete {
namespace {

using Grid = std::vector<std::vector<std::string>>;
using testing::ElementsAre;
using testing::HasSubstr;

absl::StatusOr<TextTable> Parse(const std::string& bytes) {
  return ParseTable(Blob::Own(bytes), "t", {"a"});
}

Grid GridOf(const TextTable& table) {
  Grid grid = {table.names};
  for (size_t row = 0; row < table.rows(); ++row) {
    grid.emplace_back();
    for (const TextColumn& column : table.columns) grid.back().emplace_back(column[row]);
  }
  return grid;
}

Grid Read(const std::string& bytes) { return GridOf(Must(Parse(bytes))); }

std::string Repeat(const std::string& text, size_t times) {
  std::string repeated;
  for (size_t i = 0; i < times; ++i) repeated += text;
  return repeated;
}

TEST(Reading, GivesOneTableForEveryWayOfSavingIt) {
  const std::string plain = "a,b\n1,é €\n2,\n";
  for (const std::string& bytes :
       std::vector<std::string>{plain,
                                "a,b\r\n1,é €\r\n2,\r\n",
                                "a,b\r1,é €\r2,",
                                "\ufeff\"a\",\"b\"\n1,é €\n2,\"\"",
                                "\n a , b \n\n 1, \"é €\" \n  \n2,\u00a0\n\n,\n,\n",
                                "a;b\n1;é €\n2;\n",
                                "a\tb\n1\té €\n2\t\n",
                                "a|b\n1|é €\n2|\n",
                                "Report, final\n5\" wide\n\n" + plain,
                                "Report,\n,\n" + plain,
                                "sep=;\na;b\n1;é €\n2;\n",
                                "a,b\n1,é €,\n2,,\n",
                                "a,b\n1,é €\n\ufeffa,b\n2,\n",
                                Recode(plain, "windows-1252"),
                                Recode("\ufeff" + plain, "UTF-16LE"),
                                Recode("\ufeff" + plain, "UTF-16BE"),
                                Gzip(plain),
                                Gzip("a,b\n1,é €\n") + Gzip("2,\n"),
                                Zstd(plain),
                                "{\"a\": 1, \"b\": \"\\u00e9 €\"}\n\n{\"b\": null, \"a\": 2}\n",
                                "{\"a\": 1, \"b\": \"é €\"}\r\n{\"a\": \"2\"}"}) {
    EXPECT_EQ(Read(bytes), (Grid{{"a", "b"}, {"1", "é €"}, {"2", ""}})) << bytes;
  }
}

TEST(Reading, FindsAFirstAccentThatComesLate) {
  const std::string text = "a,b\n" + Repeat("1,plain\n", 30000) + "2,Köln\n";
  EXPECT_EQ(Read(text).back()[1], "Köln");
  EXPECT_EQ(Read(Recode(text, "windows-1252")).back()[1], "Köln");
}

TEST(Csv, KeepsWhatQuotesHoldAndCountsItsLines) {
  const std::string text = "Title\na,b\n\"x,\"\"y\"\"\n\nz\",1\n5\" nail,2\n";
  EXPECT_EQ(Read(text), (Grid{{"a", "b"}, {"x,\"y\"\n\nz", "1"}, {"5\" nail", "2"}}));
  EXPECT_THAT(Must(Parse(text)).lines, ElementsAre(3, 6));
  EXPECT_THAT(Must(Parse(text)).notes, ElementsAre(HasSubstr("line 2 for the header")));
}

TEST(Csv, IsNotMisledByCommasInOtherDialects) {
  EXPECT_EQ(Read("x, cm;a\n1,5;2,5\n"), (Grid{{"x, cm", "a"}, {"1,5", "2,5"}}));
  EXPECT_EQ(Read("a\n1,5\n"), (Grid{{"a"}, {"1,5"}}));
  EXPECT_EQ(Read("label,a\nx,a,z\n1,2,3\n")[0], (Grid::value_type{"x", "a", "z"}));
}

TEST(Csv, KeepsARowOfGapsInItsPlace) {
  EXPECT_EQ(Read("a\n1\n\n2\n\n"), (Grid{{"a"}, {"1"}, {""}, {"2"}}));
  EXPECT_EQ(Read("a\tb\n\t\n\t2\n"), (Grid{{"a", "b"}, {"", ""}, {"", "2"}}));
  EXPECT_EQ(Read("a,b\n,\n"), (Grid{{"a", "b"}, {"", ""}}));
}

TEST(JsonLines, FlattenObjectsAndKeepTheSpellingOfNumbers) {
  EXPECT_EQ(
      Read(
          R"({"a": 1.50, "at": {"city": "Oslo", "zip": 12345678901234567890123}, "tags": ["x", [true]], "z": 1})"),
      (Grid{{"a", "at.city", "at.zip", "tags", "z"},
            {"1.50", "Oslo", "12345678901234567890123", "[x, true]", "1"}}));
}

TEST(JsonLines, MayHavePythonsNotANumber) {
  EXPECT_EQ(Read(R"({"a": NaN, "b": "\" NaN", "c": -Infinity})")[1],
            (Grid::value_type{"", "\" NaN", "-Infinity"}));
}

TEST(Csv, WarnsOfStrayQuotesThatSwallowRows) {
  EXPECT_THAT(Must(Parse("a\tb\n1\t\"Great\n2\tx\n3\ty\n4\t12\"\n")).notes,
              ElementsAre(HasSubstr("lines 2 to 5 look like rows")));
}

TEST(Reading, RefusalsNameTheLineOrTheKindOfFile) {
  const std::string large = SampleCsv(v1::Head::BINARY, 9000);
  std::string flipped = Gzip(large);
  flipped[flipped.size() - 6] ^= 1;
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"a,b\n1,2\n3\n", "t: line 3 has 1 cell, but the header has 2"},
      {"a,b\n1,2,3\n4,5,6\n", "line 2 has 3 cells"},
      {"a,b\n1,2\n3,5,\n", "line 3 has 3 cells"},
      {"a,b\n1,\"2\n3,4\n", "line 2 opens a quote"},
      {"a,b\n1,\"2\n3,\"4\"\n", "line 2 has a quote that is not closed"},
      {"a,b\n1,é\n" + Repeat("1,2\n", 40000) + "1,caf\xe9\n", "line 40003 is not valid utf-8"},
      {"\n\n\n", "empty"},
      {"", "empty"},
      {"a,b\n1,é\n2,caf\xe9\n", "line 3 is not valid utf-8"},
      {std::string("a,b\n1,2\n3,4\0\n", 13), "line 3 has a control character"},
      {Gzip(large).substr(0, 9000), "truncated or damaged at line"},
      {flipped, "truncated or damaged"},
      {Zstd(large).substr(0, 9000), "truncated or damaged at line"},
      {std::string("PK\x03\x04\x14\0\0\0\x08\0", 10) + std::string(90, '\0'),
       "binary file (Zip archive"},
      {"{\"a\": 1}\n{\"a\": 2", "line 2 is not valid JSON"},
      {"{\"a\": 1, \"a\": 2}", "line 1 has the key 'a' twice"},
      {"[{\"a\": 1}]", "line 1 is not a JSON object"},
  };
  for (const auto& [bytes, words] : cases) EXPECT_TRUE(Refused(Parse(bytes), words));
}

TEST(Reading, NamesTheStrayFirstLineOfJsonLines) {
  for (const char* name : {"rows.jsonl", "ROWS.NDJSON", "rows.jsonl.gz"}) {
    EXPECT_TRUE(Refused(ParseTable(Blob::Own(std::string("// today\n{\"a\": 1}\n")), name, {"a"}),
                        "line 1 is not valid JSON"));
  }
}

TEST(Reading, RefusesInputPastEachLimit) {
  EXPECT_TRUE(Refused(Parse("a,b\n1," + std::string(kLargestCell + 99, 'x')),
                      "line 2 has a cell longer than the limit"));
  EXPECT_TRUE(Refused(Parse("a" + Repeat(",x", kMostColumns + 1) + "\n1\n"),
                      "more columns than the limit"));
  EXPECT_TRUE(Refused(Parse(Repeat("{\"a\":", 100000)), "nested deeper than the limit"));
  EXPECT_TRUE(
      Refused(Parse(Lines("{}", 9000, [](int row) { return absl::StrCat("{\"k", row, "\": 1}"); })),
              "past the limit"));
  EXPECT_TRUE(
      Refused(Parse(Repeat(Zstd(std::string(1 << 20, '0')), 2000)), "decompresses to more than"));
}

TEST(Reading, JoinsFilesByColumnNameAndRemembersWhereEachRowIs) {
  const Scratch folder;
  folder.Write("one", "a,b\n1,2\n");
  folder.Write("two", "Title\nB;a\n4;3\n");
  folder.Write("three", "a,c\n1,2\n");
  const TextTable table = Must(ReadTable({folder / "one", folder / "two"}, {"a"}));
  EXPECT_EQ(GridOf(table), (Grid{{"a", "b"}, {"1", "2"}, {"3", "4"}}));
  EXPECT_THAT(table.Place(1, 0), HasSubstr("two: line 3, column 'a'"));
  EXPECT_TRUE(
      Refused(ReadTable({folder / "one", folder / "three"}, {"a"}), "must have the same columns"));
}

TEST(TextTable, ListsTheNearestNamesForAMissingOneInAnyDialect) {
  for (const char* text :
       {"id,age,Income,outcome\n", "Title;;;\nid;age;Income;outcome\n1,5;2,5;3,5;4,5\n"}) {
    EXPECT_TRUE(Refused(Must(Parse(text)).Find("incme"),
                        "no column 'incme'; the nearest are 'Income', 'outcome'"));
  }
}

TEST(Reading, TakesTypedColumnsOnlyWhole) {
  using std::string_literals::operator""s;
  const std::string start = R"(accrete-columns
{"name": "X", "rows": 2, "columns": [{"name": "a", "type": "string"}]}
)";
  const std::string whole = start + "\3\0\0\0\0\0\0\0é "s;
  EXPECT_EQ(Read(whole), (Grid{{"a"}, {"é"}, {""}}));
  EXPECT_EQ(Must(Parse(whole)).TypeOf(0), TextTable::Type::kString);
  EXPECT_EQ(Must(Parse(whole)).Place(1, 0), "X: row 2, column 'a'");
  for (size_t size = start.find('{'); size < whole.size(); ++size)
    EXPECT_TRUE(Refused(Parse(whole.substr(0, size)), "damaged")) << size;
  EXPECT_TRUE(Refused(Parse(whole + "x"), "damaged"));
  EXPECT_TRUE(Refused(Parse(start + "\1\0\0\0\1\0\0\0é"s), "damaged"));
}

TEST(TextTable, MatchesNamesLooselyOnlyWhereThatIsUnambiguous) {
  EXPECT_THAT(Must(Must(Parse("X,Unit Price,x\n")).Match({"unit_price", "x"})), ElementsAre(1, 2));
  EXPECT_TRUE(Refused(Must(Parse("x,b\n")).Match({"x", "X"}), "no column 'X'"));
}

}  // namespace

}  // namespace accrete
