#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/random.h"
#include "table/read/csv.h"
#include "table/schema/columns.h"
#include "table/schema/labels.h"
#include "tests/support/checks.h"
#include "tests/support/tables.h"

namespace accrete {
namespace {

using absl::StrCat;
using testing::Contains;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::IsNan;
using Cell = std::function<std::string(int)>;

// A table whose labels repeat these, beside a column that counts.
std::string WithLabels(const std::vector<std::string>& labels) {
  return Lines("x,y", 60, [&](int row) { return StrCat(row, ",", labels[row % labels.size()]); });
}

std::string WithColumn(const std::string& name, const Cell& cell) {
  return Lines(name + ",noise,y", 200,
               [&](int row) { return StrCat(cell(row), ",", row, ".5,", Random(row).Below(2)); });
}

v1::Column ColumnOf(const Cell& cell, const std::string& name = "x", const std::string& spec = "") {
  return DatasetOf(WithColumn(name, cell), spec).schema.columns(0);
}

absl::StatusOr<Table> Apply(const v1::Schema& schema, const std::string& csv) {
  const TextTable text = Must(ParseCsv(csv, ColumnNames(schema)));
  return ApplySchema(schema, text, RowRange(0, text.rows()));
}

TEST(Schema, TakesAMarkerForAGapAmongNumbersButForAValueAmongCategories) {
  const Dataset dataset = DatasetOf("n,c,y\n+1.5,NA,0\nNA,,1\n,NA,0\n-2e3,ZA,1\n");
  EXPECT_THAT(Values(dataset.table, 0), ElementsAre(1.5, IsNan(), IsNan(), -2000));
  EXPECT_THAT(dataset.schema.columns(1).categories(), ElementsAre("NA", "", "ZA"));
  EXPECT_THAT(Values(dataset.table, 1), ElementsAre(0, 1, 0, 2));
}

TEST(Schema, InfersEachTypeFromTheWholeColumn) {
  EXPECT_EQ(ColumnOf([](int row) { return row < 199 ? "" : "5"; }).type(), v1::Column::NUMBER);
  EXPECT_EQ(ColumnOf([](int row) { return row % 3 == 0 ? "not asked" : StrCat(row); }).type(),
            v1::Column::NUMBER);
  EXPECT_EQ(ColumnOf([](int row) { return row < 199 ? StrCat(row % 4) : "4+"; }).type(),
            v1::Column::CATEGORY);
  EXPECT_EQ(ColumnOf([](int row) { return absl::StrFormat("%05d", row % 50 * 400); }).type(),
            v1::Column::CATEGORY);
  EXPECT_EQ(ColumnOf([](int row) { return StrCat(row % 20, row % 2 == 0 ? "A" : "B"); }).type(),
            v1::Column::CATEGORY);
  EXPECT_EQ(ColumnOf([](int row) { return StrCat("New Town", row % 40); }).type(),
            v1::Column::CATEGORY);
  EXPECT_EQ(ColumnOf([](int row) { return StrCat("New Town", row % 180); }).type(),
            v1::Column::TEXT);
  EXPECT_EQ(ColumnOf([](int row) { return StrCat(20210101 + row % 28); }).type(), v1::Column::DATE);
  EXPECT_EQ(ColumnOf([](int row) { return StrCat(20210101 + row); }).type(), v1::Column::NUMBER);
  EXPECT_EQ(ColumnOf([](int row) { return StrCat("order ", row, " came late"); }).type(),
            v1::Column::TEXT);
  EXPECT_EQ(ColumnOf([](int row) { return StrCat(row % 9); }, "x", "columns: {x: {type: category}}")
                .type(),
            v1::Column::CATEGORY);
}

TEST(Schema, ReadsLikelyCodesAsNumbersAndAsCategories) {
  EXPECT_EQ(ColumnOf([](int row) { return StrCat(10115 + row % 40 * 7); }).categories_size(), 40);
  EXPECT_EQ(ColumnOf([](int row) { return StrCat(row % 12); }, "storeId").categories_size(), 12);
  EXPECT_THAT(ColumnOf([](int row) { return StrCat(18 + row % 40); }, "age").categories(),
              IsEmpty());
}

TEST(Schema, GivesDatesAnOrderAndACalendar) {
  const Dataset dataset = DatasetOf("d,y\n29/02/2024 18:30,0\n01/03/2024,1\n");
  std::vector<double> first;
  for (size_t field = 1; field < 6; ++field) first.push_back(dataset.table[field][0]);
  EXPECT_THAT(first, ElementsAre(60, 29, 18.5, /*February*/ 1, /*Thursday*/ 3));
  EXPECT_EQ(Must(Apply(dataset.schema, "d\n01/03/2024\n"))[0][0], dataset.table[0][1]);
}

TEST(Schema, AsksTheSpecAboutAnAmbiguousDate) {
  const std::string csv = "d,y\n01/03/2024,0\n02/03/2024,1\n";
  EXPECT_TRUE(Refused(Prepare(csv), "columns: {'d': {date_order: day_first}}"));
  const Table table = DatasetOf(csv, "columns: {'d': {date_order: day_first}}").table;
  EXPECT_EQ(table[0][1] - table[0][0], 86400);
}

TEST(Schema, MatchesLaterFilesByNameAndNeverGuessesAgain) {
  const v1::Schema schema = DatasetOf("n,c,y\n1,007,0\n2,TRUE,1\n3,007,0\n4,é,0\n").schema;
  const Table table = Must(Apply(schema, "c,extra,N\n7.0,a,5\ntrue,b,\n8,c,1\ne\u0301,d,1\n"));
  EXPECT_THAT(Values(table, 0), ElementsAre(5, IsNan(), 1, 1));
  EXPECT_THAT(Values(table, 1), ElementsAre(0, 1, IsNan(), 2));
  EXPECT_TRUE(Refused(Apply(schema, "c\n7\n"), "no column 'n'"));
  EXPECT_TRUE(Refused(Apply(schema, "n,c\n1,7\nsee note,7\n"), "line 3, column 'n'"));
}

TEST(Schema, TakesStrayTextAmongNumbersForGapsAndSaysSo) {
  const PreparedDataset prepared = Must(Prepare(WithLabels({"a", "b"}) + "oops,a\n"));
  EXPECT_THAT(prepared.dataset.table[0].back(), IsNan());
  EXPECT_THAT(prepared.notes, Contains(HasSubstr("line 62, column 'x': 'oops' is not a number")));
  EXPECT_THAT(Must(Apply(prepared.dataset.schema, "x\noops\n"))[0][0], IsNan());
}

TEST(Schema, MatchesRespelledCategoriesAndSaysWhenManyAreUnknown) {
  const v1::Schema schema = DatasetOf("c,y\nTrue,0\nTrue,1\nTrue,1\nFig,0\nFig,1\n2.5,1\n").schema;
  EXPECT_THAT(Values(Must(Apply(schema, "c\n1\nFIG\n2,5\n")), 0), ElementsAre(0, 1, 2));
  std::vector<std::string> notes;
  Must(ApplySchema(schema, Must(ParseCsv("c\nfeige\n")), RowRange(0, 1), &notes));
  EXPECT_THAT(notes, ElementsAre(HasSubstr("new categories in 100% of the rows ('feige')")));
}

TEST(Schema, TellsKindsOfGapApartAndKeepsLongCodesDistinct) {
  EXPECT_THAT(ColumnOf([](int row) {
                return row % 4 == 0 ? "<5" : row % 4 == 1 ? ">900" : StrCat(row);
              }).categories(),
              ElementsAre("<5", ">900"));
  EXPECT_EQ(
      ColumnOf([](int row) { return StrCat("900000000000000000", row % 9); }).categories_size(), 9);
}

TEST(Schema, RefusesTimesThatHaveLostTheirZone) {
  const v1::Schema schema =
      DatasetOf("t,y\n2021-03-05T10:00-08:00,0\n2021-03-06T10:00-08:00,1\n").schema;
  EXPECT_TRUE(Apply(schema, "t\n2021-03-05T18:00Z\n").ok());
  EXPECT_TRUE(Refused(Apply(schema, "t\n2021-03-05T10:00\n"), "had time zones"));
}

TEST(Labels, ThatAreCutShortOrASumAreRefusedByLine) {
  EXPECT_TRUE(Refused(Prepare(WithLabels({"low", "mid"}) + "60,m"),
                      "line 62, column 'y': the file seems cut short"));
  EXPECT_TRUE(Prepare(WithLabels({"low", "mid"}) + "60,m\n").ok());
  EXPECT_TRUE(Refused(Prepare(WithLabels({"1.5", "2", "4"}) + ",150\n"),
                      "line 62, column 'y': this is the sum"));
}

TEST(Schema, SaysWhatItLeftOut) {
  const PreparedDataset prepared =
      Must(Prepare(",x,same,id,hash,skip,y\n1,1,a,1,deadbeef,1,0\n2,2,a,2,0badf00d,2,1\n3,3,a,3,"
                   "feedc0de,3,\n4,4,a,4,cafe-1234,4,1\n",
                   "ignore: skip"));
  EXPECT_THAT(ColumnNames(prepared.dataset.schema), ElementsAre("x"));
  EXPECT_THAT(prepared.notes,
              ElementsAre("the table: Skipped 1 row with no label.",
                          "Left out 'id', 'hash': a key, different in every row.",
                          "Left out column 1: no name.", "Left out 'same': the same in every row.",
                          HasSubstr("'0' occurs in only 1 row")));
}

TEST(Schema, WarnsOfAColumnThatNearlyIsTheLabelAndOfNoOther) {
  const auto notes = [](const Cell& cell) { return Must(Prepare(WithColumn("x", cell))).notes; };
  const auto warning = Contains(HasSubstr("'x' alone nearly gives the label away"));
  EXPECT_THAT(
      notes([](int row) { return (Random(row).Below(2) == 0) != (row == 9) ? "open" : "closed"; }),
      warning);
  EXPECT_THAT(notes([](int row) { return Random(row).Below(2) == 0 ? "" : StrCat(row); }), warning);
  EXPECT_THAT(notes([](int row) {
                return (Random(row).Below(2) == 0) != (row % 5 == 0) ? "open" : "closed";
              }),
              IsEmpty());
  EXPECT_THAT(
      Must(Prepare(Lines("x,y", 99,
                         [](int row) { return StrCat(row - 50, ",", (row - 50) * (row - 50)); })))
          .notes,
      warning);
  EXPECT_THAT(Must(Prepare(SampleCsv(v1::Head::REGRESSION, 500))).notes, IsEmpty());
}

TEST(Schema, RefusesTablesThatCannotBeLearned) {
  EXPECT_TRUE(Refused(Prepare("x,x,y\n1,2,0\n3,4,1\n"), "two columns named 'x'"));
  EXPECT_TRUE(Refused(Prepare("x,y\n1,a\n2,a\n"), "'y' is always 'a'"));
  EXPECT_TRUE(Refused(Prepare("x,y\n"), "no row"));
  EXPECT_TRUE(Refused(Prepare("x,y\n1,a\n1,b\n"), "no column left"));
  EXPECT_TRUE(
      Refused(Prepare("x,y\n1,a\n2,b\n", "ignore: z"), "--ignore: the table has no column 'z'"));
  EXPECT_TRUE(
      Refused(Prepare("x,y\nu,a\nv,b\n", "columns: {x: {type: date}}"), "no cell is of the type"));
  EXPECT_TRUE(Refused(Prepare(WithLabels({"a", "b", "c"}), "task: binary"), "needs 2 classes"));
  EXPECT_TRUE(Refused(Prepare(SampleCsv(v1::Head::REGRESSION, 40) + "1,1,red,s1,pending\n"),
                      "line 42, column 'y'"));
  EXPECT_TRUE(Refused(Prepare(WithLabels({"1.5", "2", "4"}) + "Total,150\n"),
                      "line 62, column 'x': 'Total' marks a row of totals"));
  EXPECT_TRUE(Refused(Prepare(Lines("x,y", 1001, [](int row) { return StrCat(row, ",c", row); })),
                      "the limit is 1000"));
}

TEST(Labels, InferTheTask) {
  const auto kind = [](const std::vector<std::string>& labels) {
    return DatasetOf(WithLabels(labels)).head.kind();
  };
  EXPECT_EQ(kind({"0", "1", "1.00"}), v1::Head::BINARY);
  EXPECT_EQ(kind({"EU", "NA", "APAC"}), v1::Head::MULTICLASS);
  EXPECT_EQ(kind({"1", "2", "3"}), v1::Head::MULTICLASS);
  EXPECT_EQ(kind({"$1.50", "$2", "$3"}), v1::Head::REGRESSION);
  EXPECT_EQ(kind({"1", "2", "3", "4", "5", "6", "7", "8", "9", "10", "11"}), v1::Head::REGRESSION);
}

TEST(Labels, KeepTheirSpellingAndGoByValue) {
  EXPECT_THAT(DatasetOf(WithLabels({"10", "02", "9.0", "9"})).head.classes(),
              ElementsAre("02", "9.0", "10"));
  EXPECT_THAT(Must(Prepare(WithLabels({"0", "1", "NA"}))).notes,
              Contains(HasSubstr("'NA' is a class of its own")));
}

TEST(Weights, AreRelativeAndZeroEqualsLeavingTheRowOut) {
  const auto packed = [](const std::string& csv) {
    return Hash(PackDataset(DatasetOf("x,w,y\n" + csv, "weight: w")).bytes());
  };
  EXPECT_EQ(packed("1,10,a\nzz,0,c\n3,30,b\n4,70,a\n"), packed("1,1e-9,a\n3,3e-9,b\n4,7e-9,a\n"));
  EXPECT_THAT(DatasetOf("x,w,y\n1,1,a\n3,3,b\n", "weight: w").head.class_shares(),
              ElementsAre(DoubleNear(0.25, 1e-7), DoubleNear(0.75, 1e-7)));
  EXPECT_TRUE(Refused(Prepare("x,w,y\n1,1,a\n2,-3,b\n", "weight: w"), "line 3, column 'w'"));
}

TEST(Labels, ToScoreMustBeKnownClasses) {
  const v1::Head head = DatasetOf("x,w,y\n1,1,a\n2,1,b\n", "weight: w").head;
  EXPECT_THAT(Must(ReadLabels(Must(ParseCsv("y\nb\n")), head)).notes,
              Contains(HasSubstr("count equally")));
  EXPECT_TRUE(Refused(ReadLabels(Must(ParseCsv("y\nb\nc\n")), head),
                      "line 3, column 'y': training had no class 'c'"));
}

TEST(LaterFile, KeepsThousandsThatOnlyFitTheTrainingRangeThatWay) {
  const v1::Schema schema =
      DatasetOf("a,price,y\n0.5,$15,0\n1.5,\"$2,300\",1\n2.5,\"$47,000\",0\n").schema;
  const TextTable text = Must(ParseCsv("a;price\n0,25;$2,300\n1,5;$980\n"));
  EXPECT_THAT(Values(Must(ApplySchema(schema, text, RowRange(0, 2))), 1), ElementsAre(2300, 980));
}

TEST(Dataset, SurvivesPackingAndIsCheckedOnArrival) {
  Dataset dataset = DatasetOf("c,y\nu,0\nv,1\nu,1\n");
  EXPECT_THAT(Values(Must(UnpackDataset(PackDataset(dataset))).table, 0), ElementsAre(0, 1, 0));
  dataset.table.fields[0] = Blob::Own(std::vector{0.0, 2.0, 0.0});
  EXPECT_TRUE(Refused(UnpackDataset(PackDataset(dataset)), "does not match its schema"));
  dataset.table.fields[0] = Blob::Own(std::vector{0.0, 1.0, 0.0});
  dataset.folds.of_row[0] = 9;
  EXPECT_TRUE(Refused(UnpackDataset(PackDataset(dataset)), "folds do not match"));
  dataset.targets.labels[0] = 2;
  EXPECT_TRUE(Refused(UnpackDataset(PackDataset(dataset)), "out of range"));
}

}  // namespace

}  // namespace accrete
