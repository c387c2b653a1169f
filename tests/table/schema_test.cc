#include <cmath>

#include "absl/strings/str_cat.h"
#include "table/read/csv.h"
#include "table/schema/columns.h"
#include "table/schema/labels.h"
#include "table/schema/prepare.h"
#include "tests/support/checks.h"
#include "tests/support/tables.h"

namespace accrete {
namespace {

using testing::Contains;
using testing::DoubleEq;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsNan;

absl::StatusOr<PreparedDataset> Prepare(const std::string& csv, const std::string& spec = "") {
  return PrepareDataset(Must(ParseCsv(csv)), Spec(spec));
}

std::vector<double> Values(const Table& table, size_t column) {
  return {table[column].begin(), table[column].end()};
}

// A table whose labels repeat these, beside a column that counts.
std::string WithLabels(const std::vector<std::string>& labels, size_t rows = 60) {
  std::string csv = "x,y\n";
  for (size_t row = 0; row < rows; ++row)
    absl::StrAppend(&csv, row, ",", labels[row % labels.size()], "\n");
  return csv;
}

TEST(Schema, TakesAMarkerForAGapAmongNumbersButForAValueAmongCategories) {
  const Dataset dataset = DatasetOf("n,c,y\n+1.5,NA,0\nNA,,1\n,NA,0\n-2e3,ZA,1\n");
  EXPECT_THAT(Values(dataset.table, 0), ElementsAre(1.5, IsNan(), IsNan(), -2000));
  EXPECT_THAT(dataset.schema.columns(1).categories(), ElementsAre("NA", "", "ZA"));
  EXPECT_THAT(Values(dataset.table, 1), ElementsAre(0, 1, 0, 2));
}

TEST(Schema, MatchesLaterFilesByNameAndNeverGuessesAgain) {
  const v1::Schema schema = DatasetOf("n,c,y\n1,7,0\n2,x,1\n3,7,0\n").schema;
  const auto apply = [&](const std::string& csv) {
    const TextTable text = Must(ParseCsv(csv));
    return ApplySchema(schema, text, RowRange(0, text.rows()));
  };
  const Table table = Must(apply("c,extra,n\n7.0,a,5\n8,b,\n"));
  EXPECT_THAT(Values(table, 0), ElementsAre(5, IsNan()));
  EXPECT_THAT(Values(table, 1), ElementsAre(0, IsNan()));
  EXPECT_TRUE(Refused(apply("c\n7\n"), "no column 'n'"));
  EXPECT_TRUE(Refused(apply("n,c\n1,7\nsee note,7\n"), "line 3, column 'n'"));
}

TEST(Schema, AsksAboutNumbersWithStrayText) {
  const std::string csv = WithLabels({"a", "b"}) + "oops,a\n";
  EXPECT_TRUE(Refused(Prepare(csv), "line 62, column 'x': the column looks numeric, but 'oops'"));
  EXPECT_THAT(DatasetOf(csv, "numbers: x").table[0].back(), IsNan());
}

TEST(Schema, SaysWhatItLeftOut) {
  const PreparedDataset prepared = Must(Prepare(
      ",x,same,id,skip,y\n1,1,a,p,1,0\n2,2,a,q,2,1\n3,3,a,r,3,\n4,4,a,s,4,1\n", "ignore: skip"));
  ASSERT_EQ(prepared.dataset.schema.columns_size(), 1);
  EXPECT_EQ(prepared.dataset.schema.columns(0).name(), "x");
  EXPECT_THAT(prepared.notes,
              ElementsAre("Skipped 1 row with no label.", "Left out column 1: no name.",
                          "Left out 'id': text that never repeats.",
                          "Left out 'same': the same in every row."));
}

TEST(Schema, RefusesTablesThatCannotBeLearned) {
  EXPECT_TRUE(Refused(Prepare("x,x,y\n1,2,0\n3,4,1\n"), "two columns are named 'x'"));
  EXPECT_TRUE(Refused(Prepare("x,y\n1,a\n2,a\n"), "'y' is always 'a'"));
  EXPECT_TRUE(Refused(Prepare("x,y\n"), "no row"));
  EXPECT_TRUE(Refused(Prepare("x,y\n1,a\n1,b\n"), "no column is left"));
  EXPECT_TRUE(Refused(Prepare("x,y\n1,a\n2,b\n", "ignore: z"), "--ignore: there is no column 'z'"));
  EXPECT_TRUE(Refused(Prepare(WithLabels({"a", "b", "c"}), "task: binary"), "needs 2 classes"));
  EXPECT_TRUE(Refused(Prepare(WithLabels({"1", "b"}), "task: regression"), "line 3, column 'y'"));
}

TEST(Labels, InfersTheTask) {
  const auto kind = [](const std::vector<std::string>& labels) {
    return DatasetOf(WithLabels(labels)).head.kind();
  };
  EXPECT_EQ(kind({"0", "1"}), v1::Head::BINARY);
  EXPECT_EQ(kind({"EU", "NA", "APAC"}), v1::Head::MULTICLASS);
  EXPECT_EQ(kind({"1", "2", "3"}), v1::Head::MULTICLASS);
  EXPECT_EQ(kind({"1.5", "2", "3"}), v1::Head::REGRESSION);
  EXPECT_EQ(kind({"1", "2", "3", "4", "5", "6", "7", "8", "9", "10", "11"}), v1::Head::REGRESSION);
}

TEST(Labels, KeepTheirSpellingAndGoByValue) {
  EXPECT_THAT(DatasetOf(WithLabels({"10", "02", "9.0", "9"})).head.classes(),
              ElementsAre("02", "9.0", "10"));
}

TEST(Labels, WeightsAreRelativeAndZeroLeavesARowOut) {
  const Dataset dataset = DatasetOf("x,w,y\n1,10,a\n2,0,c\n3,30,b\n", "weight: w");
  EXPECT_THAT(dataset.targets.weights, ElementsAre(DoubleEq(0.5), DoubleEq(1.5)));
  EXPECT_THAT(dataset.head.class_shares(), ElementsAre(DoubleEq(0.25), DoubleEq(0.75)));
  EXPECT_EQ(dataset.schema.columns_size(), 1);
  EXPECT_TRUE(Refused(Prepare("x,w,y\n1,1,a\n2,-3,b\n", "weight: w"), "line 3, column 'w'"));
}

TEST(Labels, ToScoreMustBeKnownClasses) {
  const v1::Head head = DatasetOf("x,w,y\n1,1,a\n2,1,b\n", "weight: w").head;
  EXPECT_THAT(Must(ReadLabels(Must(ParseCsv("y\nb\n")), head)).notes,
              Contains(HasSubstr("count equally")));
  EXPECT_TRUE(Refused(ReadLabels(Must(ParseCsv("y\nb\nc\n")), head),
                      "line 3, column 'y': the model has no class 'c'"));
}

TEST(Dataset, SurvivesPackingAndIsCheckedOnArrival) {
  Dataset dataset = DatasetOf("c,y\nu,0\nv,1\nu,1\n");
  EXPECT_THAT(Values(Must(UnpackDataset(PackDataset(dataset))).table, 0), ElementsAre(0, 1, 0));
  dataset.table.columns[0] = Blob::Own(std::vector{0.0, 2.0, 0.0});
  EXPECT_TRUE(Refused(UnpackDataset(PackDataset(dataset)), "a code that its schema lacks"));
  dataset.targets.labels[0] = 2;
  EXPECT_TRUE(Refused(UnpackDataset(PackDataset(dataset)), "out of range"));
  dataset.targets.weights.pop_back();
  EXPECT_TRUE(Refused(UnpackDataset(PackDataset(dataset)), "equally long"));
}

}  // namespace

}  // namespace accrete
