#include "table/read/csv.h"
#include "tests/support/checks.h"

namespace accrete {
namespace {

using Grid = std::vector<std::vector<std::string>>;

Grid Cells(const std::string& text) {
  const TextTable table = Must(ParseCsv(text));
  Grid grid = {table.names};
  for (size_t row = 0; row < table.rows(); ++row) {
    grid.emplace_back();
    for (const TextColumn& column : table.columns) grid.back().emplace_back(column[row]);
  }
  return grid;
}

TEST(Csv, ReadsEverySpellingOfOneTableAlike) {
  for (const char* text :
       {"a,b\n1,é\n2,\n", "a,b\r\n1,é\r\n2,\r\n", "a,b\r1,é\r2,",
        "\xef\xbb\xbf\"a\",\"b\"\n1,é\n2,\"\"", "\n a , b \n\n 1, \"é\" \n  \n2,\n\n"}) {
    EXPECT_EQ(Cells(text), (Grid{{"a", "b"}, {"1", "é"}, {"2", ""}})) << text;
  }
}

TEST(Csv, KeepsWhatQuotesHoldAndCountsItsLines) {
  const std::string text = "a,b\n\"x,\"\"y\"\"\n\nz\",1\nw,2\n";
  EXPECT_EQ(Cells(text), (Grid{{"a", "b"}, {"x,\"y\"\n\nz", "1"}, {"w", "2"}}));
  EXPECT_THAT(Must(ParseCsv(text)).lines, testing::ElementsAre(2, 5));
}

TEST(Csv, TakesABlankLineInALoneColumnForAGap) {
  EXPECT_EQ(Cells("a\n1\n\n2\n"), (Grid{{"a"}, {"1"}, {""}, {"2"}}));
}

TEST(Csv, RefusalsNameTheLine) {
  EXPECT_TRUE(Refused(ParseCsv("a,b\n1,2\n3\n"), "line 3 has 1 cell, but the header has 2"));
  EXPECT_TRUE(Refused(ParseCsv("a,b\n1,2,3\n"), "line 2 has 3 cells"));
  EXPECT_TRUE(Refused(ParseCsv("a,b\n1,\"2\n3,4\n"), "line 2 opens a quote"));
  EXPECT_TRUE(Refused(ParseCsv("a,b\n1,2\"3\n"), "line 2 has a misplaced quote"));
  EXPECT_TRUE(Refused(ParseCsv("a,b\n1,caf\xe9\n"), "line 2 is not UTF-8"));
  EXPECT_TRUE(Refused(ParseCsv("a;b\n1;2\n"), "other than commas"));
  EXPECT_TRUE(Refused(ParseCsv("\n"), "empty"));
}

TEST(TextTable, ListsTheNearestNamesForAMissingOne) {
  const TextTable table = Must(ParseCsv("id,age,Income,outcome,zip\n"));
  EXPECT_TRUE(
      Refused(table.Find("incme"), "no column 'incme'; the nearest are 'Income', 'outcome'"));
}

}  // namespace

}  // namespace accrete
