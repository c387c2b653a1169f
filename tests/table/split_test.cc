#include <map>
#include <set>

#include "absl/strings/str_cat.h"
#include "base/random.h"
#include "table/read/csv.h"
#include "table/schema/columns.h"
#include "tests/support/checks.h"
#include "tests/support/tables.h"

namespace accrete {
namespace {

using absl::StrCat;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

// Whether rows with the same key always share a fold.
bool KeepsTogether(const Dataset& dataset, const std::function<int(int)>& key) {
  std::map<int, int> folds;
  for (int row = 0; row < std::ssize(dataset.folds.of_row); ++row) {
    if (folds.emplace(key(row), dataset.folds.of_row[row]).first->second !=
        dataset.folds.of_row[row])
      return false;
  }
  return true;
}

TEST(Folds, HoldEachRowOutOnceAndShareEveryClassEvenly) {
  for (uint64_t seed = 0; seed < 20; ++seed) {
    Random random(seed);
    Targets targets;
    for (size_t row = 10 + random.Below(200); row > 0; --row) {
      targets.labels.push_back(std::floor(std::pow(random.Uniform(), 3) * 5));
      targets.weights.push_back(1);
    }
    const Folds folds = DealFolds(targets, true, 8, seed);
    size_t held_out = 0;
    for (int fold = 0; fold < 8; ++fold) {
      const std::vector<Row> rows = folds.HeldOut(fold);
      held_out += rows.size();
      EXPECT_EQ(rows.size() + folds.Training(fold).size(), targets.size());
      for (int label = 0; label < 5; ++label) {
        const auto share = static_cast<double>(std::ranges::count(targets.labels, label)) / 8;
        EXPECT_NEAR(std::ranges::count(targets.Select(rows).labels, label), share, 0.99) << seed;
      }
    }
    EXPECT_EQ(held_out, targets.size());
  }
}

TEST(Folds, AreNoMoreThanTheRowsOrTheGroups) {
  EXPECT_EQ(DatasetOf("x,y\n1,a\n2,b\n3,a\n").split.folds(), 3);
  const auto grouped = [](int groups) {
    return Lines("x,g,y", 60,
                 [&](int row) { return StrCat(row, ",g", row % groups, ",", row % 2); });
  };
  EXPECT_EQ(DatasetOf(grouped(3), "group: g").split.folds(), 3);
  EXPECT_TRUE(Refused(Prepare(grouped(1), "group: g"), "at least two groups"));
}

TEST(Folds, KeepGroupsWholeAndDoNotLearnFromTheirNames) {
  const Dataset dataset = DatasetOf(
      Lines("x,g,y", 300, [](int row) { return StrCat(row, ",g", row % 37, ",", row % 2); }),
      "group: g");
  EXPECT_TRUE(KeepsTogether(dataset, [](int row) { return row % 37; }));
  EXPECT_EQ(dataset.split.folds(), 8);
  EXPECT_THAT(ColumnNames(dataset.schema), ElementsAre("x"));
}

TEST(Folds, KeepDuplicatesTogetherEvenUnderRowNumbers) {
  for (const int different : {30, 290}) {
    const auto line = [&](int row) { return StrCat(row, ",", row % different, ".5,", row % 2); };
    EXPECT_TRUE(KeepsTogether(DatasetOf(Lines("n,x,y", 300, line)),
                              [&](int row) { return row % different; }));
  }
}

TEST(Folds, PartRowsThatRepeatBecauseFewArePossible) {
  const PreparedDataset prepared =
      Must(Prepare(Lines("c,y", 400, [](int row) { return StrCat("c", row % 20, ",", row % 2); })));
  EXPECT_FALSE(KeepsTogether(prepared.dataset, [](int row) { return row % 20; }));
  EXPECT_THAT(prepared.notes, Contains(HasSubstr("only 20 combinations")));
}

TEST(ForwardSplit, TrainsOnlyOnWhatIsAGapBeforeTheHeldOutRows) {
  // Two rows a day, newest first.
  const std::string csv =
      Lines("day,y", 40, [](int row) { return StrCat("2024-01-", 30 - row / 2, ",", row % 2); });
  const Dataset dataset = DatasetOf(csv, "{order_by: day, order_gap: 3d}");
  EXPECT_EQ(dataset.folds.HeldOut(0), RowRange(0, 8));
  EXPECT_EQ(dataset.folds.Training(0), RowRange(14, 40));
  EXPECT_EQ(DatasetOf(csv, "order_by: day").folds.Training(0), RowRange(8, 40));
  EXPECT_TRUE(Refused(Prepare(csv, "{order_by: day, order_gap: 99d}"), "no earlier rows"));
  EXPECT_TRUE(Refused(Prepare(csv, "{order_by: day, order_gap: soon}"), "like 7d"));
  EXPECT_TRUE(Refused(Prepare(csv + ",1\n", "order_by: day"), "line 42, column 'day'"));
}

TEST(FoldCount, FallsAsTheTableGrowsAndAsTimeShrinks) {
  EXPECT_EQ(DefaultFoldCount(1000, 10, 1, 60), 8);
  EXPECT_EQ(DefaultFoldCount(30'000, 10, 1, 60), 6);
  EXPECT_EQ(DefaultFoldCount(30'000, 10, 1, 6), 4);
  EXPECT_EQ(DefaultFoldCount(1'000'000, 50, 1, 120), 1);
  EXPECT_EQ(DefaultFoldCount(1'000'000, 50, 1, 3600), 4);
}

TEST(HoldOut, IsATenthOfTheRowsInWholeGroups) {
  const Dataset dataset = Must(UnpackDataset(PackDataset(DatasetOf(
      Lines("g,x,y", 400,
            [](int row) { return absl::StrCat("g", row / 4, ",", row * 0.37, ",", row / 4 % 2); }),
      "{folds: 1, group: g}"))));
  EXPECT_EQ(dataset.split.kind(), v1::Split::HOLD_OUT);
  EXPECT_EQ(dataset.split.held_out_rows(), 40);
  for (const Row row : dataset.folds.HeldOut(0)) EXPECT_EQ(dataset.folds.of_row[row - row % 4], 0);
}

TEST(ValidationFile, IsTheOnlyFoldAndTeachesTheSchemaNothing) {
  const TextTable training = Must(ParseCsv("x,note,y\n1,good one,a\n2,bad one,b\n3,fine one,a\n"));
  const TextTable validation = Must(ParseCsv("y;x;note\nb;4,5;poor one\nb;2;bad one\n"));
  const PreparedDataset prepared = Must(PrepareDataset(training, Spec(), &validation));
  const Dataset dataset = Must(UnpackDataset(PackDataset(prepared.dataset)));
  EXPECT_EQ(dataset.folds.Training(0), RowRange(0, 3));
  EXPECT_EQ(dataset.folds.HeldOut(0), RowRange(3, 5));
  EXPECT_THAT(Values(dataset.table, 0), ElementsAre(1, 2, 3, 4.5, 2));
  EXPECT_TRUE(std::ranges::equal(dataset.table.Tokens(2, 4), dataset.table.Tokens(2, 1)));
  EXPECT_DOUBLE_EQ(dataset.head.class_shares(1), 1.0 / 3);
  EXPECT_THAT(prepared.notes, Contains(HasSubstr("1 of the 2 rows")));
}

}  // namespace

}  // namespace accrete
