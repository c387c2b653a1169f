#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/time/time.h"
#include "base/random.h"
#include "table/read/csv.h"
#include "table/schema/dates.h"
#include "table/schema/numbers.h"
#include "table/schema/tokens.h"
#include "tests/support/checks.h"

namespace accrete {
namespace {

using testing::ElementsAre;
using testing::IsNan;

// Reads the first column of a table.
template <typename Reader>
auto ReadFirst(const std::string& csv, Reader read) {
  const TextTable table = Must(ParseCsv(csv, {"x"}));
  const std::vector<Row> rows = RowRange(0, table.rows());
  return read(Cells{table, 0, rows});
}

NumberReading Numbers(const std::string& csv) {
  return ReadFirst(csv, [](const Cells& cells) { return ReadNumbers(cells); });
}

NumberReading NumbersLike(const std::string& training, const std::string& csv) {
  return ReadFirst(
      csv, [&](const Cells& cells) { return ReadNumbersLike(cells, Numbers(training).format); });
}

DateReading Dates(const std::vector<std::string>& dates,
                  v1::Column::DateOrder usual = v1::Column::UNSETTLED) {
  return ReadFirst("x\n" + absl::StrJoin(dates, "\n"),
                   [&](const Cells& cells) { return ReadDates(cells, usual); });
}

double Moment(int year, int month, int day, int hour = 0, int minute = 0) {
  return static_cast<double>(absl::CivilSecond(year, month, day, hour, minute) -
                             absl::CivilSecond(1970));
}

TEST(Numbers, AreReadInEveryOrdinarySpelling) {
  const std::vector<std::tuple<std::string, char, double>> cases = {
      {"+1.5", '.', 1.5},
      {"1,5E-3", ',', 0.0015},
      {".5", '.', 0.5},
      {"−7", '.', -7},
      {"7-", '.', -7},
      {"(7.25)", '.', -7.25},
      {"1,234,567.5", '.', 1234567.5},
      {"1.234,5", ',', 1234.5},
      {"1\u00a0234,5", ',', 1234.5},
      {"1'234.5", '.', 1234.5},
      {"12,34,567", '.', 1234567},
      {"$1,200.50", '.', 1200.5},
      {"-$5", '.', -5},
      {"$-5", '.', -5},
      {"($5)", '.', -5},
      {"$(5)", '.', -5},
      {"$.50", '.', 0.5},
      {"12,50 €", ',', 12.5},
      {"R$ 3,10", ',', 3.1},
      {"CHF 12.50", '.', 12.5},
      {"12 EUR", '.', 12},
      {"1.1%", '.', 0.011},
      {"-4,5 %", ',', -0.045},
      {"１２．５", '.', 12.5},
      {"36 months", '.', 36},
      {"1000000000001.5", '.', 1000000000001.5}};
  for (const auto& [cell, mark, value] : cases)
    EXPECT_EQ(ParseQuantity(cell, mark).value_or(Quantity()).value, value) << cell;
}

TEST(Numbers, AreNotFoundInOtherThings) {
  for (const char* cell : {"1.2.3", "1,23", "0,123", "1,2345", "12-34", "A100", "SKU 12", "1 2",
                           "--5", "-(5)", "$5 kg", "2021-03-05", "nan", "."}) {
    EXPECT_FALSE(ParseQuantity(cell, '.')) << cell;
  }
}

TEST(Numbers, KeepTheirExactValueUnderAnyDress) {
  Random random(1);
  for (int trial = 0; trial < 2000; ++trial) {
    const std::string digits = absl::StrFormat("%.2f", std::exp(random.Uniform(-3, 25)));
    std::string grouped = digits;
    for (auto place = std::ssize(digits) - 6; place > 0; place -= 3) grouped.insert(place, "_");
    const char mark = random.Below(2) == 0 ? '.' : ',';
    const std::vector<std::string> separators = {"", " ", "'", mark == '.' ? "," : "."};
    const std::string cell = "-" +
                             absl::StrReplaceAll(grouped, {{"_", separators[random.Below(4)]},
                                                           {".", std::string(1, mark)}}) +
                             " €";
    EXPECT_EQ(ParseQuantity(cell, mark).value_or(Quantity()).value, -std::stod(digits)) << cell;
  }
}

TEST(DecimalMark, IsSettledByTheColumnThenTheFileThenTheSeparator) {
  EXPECT_THAT(Numbers("x;z\n1.234;1.5\n2,5;1.5\n").values, ElementsAre(1234, 2.5));
  EXPECT_THAT(Numbers("x;z\n1.234;1,5\n987;2\n").values, ElementsAre(1234, 987));
  EXPECT_THAT(Numbers("x;z\n1.234;1.5\n987;2\n").values, ElementsAre(1.234, 987));
  EXPECT_THAT(Numbers("x,z\n\"1,234\",1\n987,2\n").values, ElementsAre(1234, 987));
  EXPECT_TRUE(Refused(Numbers("x;z\n0;1\n1.234;2\n").doubt,
                      "line 3, column 'x': '1.234' could have decimals or thousands"));
  EXPECT_TRUE(
      Refused(Numbers("x;z\n1,5;1\n2.5;2\n").doubt, "line 3, column 'x': '2.5' does not use ','"));
}

TEST(DecimalMark, FollowsTheDialectOnlyWhereTheCellsDoNotArgueWithIt) {
  EXPECT_THAT(Numbers("x\tz\n$48,595\t1\n").values, ElementsAre(48595));
  EXPECT_THAT(Numbers("x;z\n650.000 €;1\n").values, ElementsAre(650000));
  EXPECT_THAT(Numbers("x;z\n23,125;1\n").values, ElementsAre(23.125));
  EXPECT_THAT(Numbers("x\tz\n23.125\t1\n").values, ElementsAre(23.125));
  EXPECT_TRUE(Refused(Numbers("x\tz\n23,125\t1\n").doubt, "decimals or thousands"));
  std::string salaries = "x\tz\n512\t1\n";
  for (int row = 0; row < 20; ++row) salaries += "8.837\t1\n";
  EXPECT_TRUE(Refused(Numbers(salaries).doubt, "decimals or thousands"));
}

TEST(DecimalMark, OfALaterFileIsSettledByTheTrainingValuesAndDialect) {
  EXPECT_THAT(NumbersLike("x,z\n1000,1\n49000,1\n", "x;z\n45.123;1\n").values, ElementsAre(45123));
  EXPECT_THAT(NumbersLike("x,z\n1000,1\n49000,1\n", "x,z\n45.123,1\n").values, ElementsAre(45.123));
  EXPECT_THAT(NumbersLike("x;z\n3,12;1\n", "x;z\n3.125;1,5\n").values, ElementsAre(3.125));
  EXPECT_THAT(NumbersLike("x;z\n0,5;1\n9000;1\n", "x;z\n1.234;1\n").values, ElementsAre(1234));
  EXPECT_THAT(NumbersLike("x;z\n0,5;1\n9000;1\n", "x,z\n1.234,1\n").values, ElementsAre(1.234));
}

TEST(Units, MustAgreeWithinAColumnAndWithTraining) {
  EXPECT_TRUE(Refused(Numbers("x\n$5\n¥7\n").doubt, "'¥7' is not in '$'"));
  EXPECT_TRUE(Refused(Numbers("x\n5%\n7\n").doubt, "only some cells"));
  EXPECT_THAT(Numbers("x\n5k\n700\n").values, ElementsAre(IsNan(), 700));
  EXPECT_TRUE(NumbersLike("x\n$5\n", "x\n7\n").doubt.ok());
  EXPECT_TRUE(NumbersLike("x\n45%\n", "x\n0.3\n").doubt.ok());
  EXPECT_TRUE(Refused(NumbersLike("x\n45%\n", "x\n30\n").doubt, "had the unit '%' in training"));
  EXPECT_TRUE(Refused(NumbersLike("x\n5 kg\n", "x\n11 lb\n").doubt, "has the unit 'lb'"));
}

TEST(Dates, AreReadInTheUsualSpellings) {
  EXPECT_THAT(
      Dates({"2021-03-25", "2021/3/25", "20210325", "25.03.2021", "25/3/21", "25 Mar 2021",
             "25-Mar-21", "Mar 25, 21", "2021年3月25日", "20210325T000000Z", "2021-03-25 00:00 CET",
             "March 25th, 2021", "Thu, 25 Mar 2021 00:00:00 GMT", "2021-03-25T00:00:00.000Z",
             "2021-03-25 05:30:00+05:30", "2021-03-24T20:00-0400", "25/03/2021 12:00 AM"})
          .values,
      testing::Each(Moment(2021, 3, 25)));
  EXPECT_THAT(
      Dates({"3/25/2021 1:05 pm", "2021-03", "Mar 2021", "13:05", "2021-02-30", "1.2.10", "NA"})
          .values,
      ElementsAre(Moment(2021, 3, 25, 13, 5), Moment(2021, 3, 1), Moment(2021, 3, 1),
                  Moment(1970, 1, 1, 13, 5), IsNan(), IsNan(), IsNan()));
}

TEST(Dates, MayBePeriodsOrDurations) {
  EXPECT_THAT(Dates({"Apr-55", "2021Q2", "37:15"}).values,
              ElementsAre(Moment(1955, 4, 1), Moment(2021, 4, 1), Moment(1970, 1, 2, 13, 15)));
}

TEST(DateOrder, IsSettledByTheColumnAndElseByWhatIsUsual) {
  EXPECT_EQ(Dates({"03/04/2021", "13/04/2021"}, v1::Column::MONTH_FIRST).values[0],
            Moment(2021, 4, 3));
  EXPECT_EQ(Dates({"03/04/2021", "04/13/2021"}).values[0], Moment(2021, 3, 4));
  EXPECT_EQ(Dates({"03/04/2021"}, v1::Column::MONTH_FIRST).values[0], Moment(2021, 3, 4));
  EXPECT_TRUE(Refused(Dates({"03/03/2021", "03/04/2021"}).doubt,
                      "line 3, column 'x': '03/04/2021' could have the day or the month"));
  EXPECT_TRUE(
      Refused(Dates({"13/04/2021", "04/13/2021"}).doubt, "write all of the column one way"));
}

TEST(Tokens, IgnoreCaseAndUnicodeFormButNotOrder) {
  EXPECT_EQ(Tokenize("Cafe\u0301,  NOT good!"), Tokenize("café not\u00a0good"));
  EXPECT_NE(Tokenize("not good"), Tokenize("good not"));
  EXPECT_THAT(Tokenize("東京都に行く"), testing::IsSupersetOf(Tokenize("東京")));
  EXPECT_THAT(Tokenize("refunded"), testing::Contains(testing::AnyOfArray(Tokenize("refunds"))));
}

}  // namespace

}  // namespace accrete
