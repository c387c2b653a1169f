// The labels of several heads and of the further kinds, and the rows that bagging draws.

#include <cmath>
#include <set>

#include "table/bagging.h"
#include "table/read/csv.h"
#include "tests/support/checks.h"
#include "tests/support/tables.h"

namespace accrete {
namespace {

using testing::ElementsAre;
using testing::IsNan;

TEST(Heads, KeepARowThatHasAnyOfTheirLabels) {
  const Dataset dataset = Must(UnpackDataset(PackDataset(
      DatasetOf("x,a,b\n1,1.5,u\n2,,v\n3,2.5,\n4,,\n5,3.5,u\n", "{heads: [a, b], folds: 2}"))));
  EXPECT_THAT(dataset.targets.labels, ElementsAre(1.5, 0, IsNan(), 1, 2.5, IsNan(), 3.5, 0));
  EXPECT_EQ(dataset.schema.columns_size(), 1);
  EXPECT_EQ(dataset.head.parts(0).labelled_share(), 0.75);
  EXPECT_EQ(dataset.head.parts(0).mean(), 2.5);
}

TEST(Tags, AreTheSameHoweverTheyAreListed) {
  for (const std::string both :
       {"a|b c", "\"b c, a\"", "a; b c;", "\"['a', 'b c']\"", R"("[""b c"",""a""]")"}) {
    const Dataset dataset = DatasetOf("x,y\n1," + both + "\n2,\n3,a\n4,?\n5,[]\n",
                                      "heads: {y: {task: multilabel, unknown: '?'}}");
    EXPECT_THAT(dataset.head.classes(), ElementsAre("a", "b c")) << both;
    EXPECT_THAT(dataset.targets.labels, ElementsAre(1, 1, 0, 0, 1, 0, 0, 0)) << both;
  }
}

TEST(Heads, RefuseLabelsOfAnotherKind) {
  EXPECT_TRUE(
      Refused(Prepare("x,y\n1,2\n2,-1\n", "task: poisson"), "line 3, column 'y': a Poisson"));
  EXPECT_TRUE(Refused(Prepare("x,y\n1,\n2,\n", "task: multilabel"), "has no tags"));
  EXPECT_TRUE(
      Refused(Prepare("x,a,b\n1,1,\n2,2,\n", "heads: [a, b]"), "no row with a value in 'b'"));
}

TEST(Heads, NeedLabelsOnBothSidesOfTheSplit) {
  const auto labelled_from = [](int first, int end) {
    return Prepare(Lines("t,x,a,b", 50,
                         [&](int row) {
                           return absl::StrCat(
                               row, ",", row % 7, ",", row % 2, ",",
                               row >= first && row < end ? absl::StrCat(row % 2) : "");
                         }),
                   "{heads: [a, b], order_by: t}");
  };
  EXPECT_TRUE(Refused(labelled_from(45, 50), "'b' has no label among the training rows"));
  EXPECT_TRUE(Refused(labelled_from(0, 30), "'b' has no label among the held-out rows"));
  EXPECT_TRUE(labelled_from(30, 50).ok());
}

TEST(Debug, ChecksTheValidationFileToo) {
  const TextTable validation = Must(ParseCsv("x,y\ninf,1\n"));
  EXPECT_TRUE(
      Refused(PrepareDataset(Must(ParseCsv("x,y\n1,0\n2,1\n")), Spec("debug: true"), &validation),
              "`debug` found 'inf'"));
}

TEST(Bag, OfACopyOfATableWithFewCombinationsHasEachFoldsOwnTrainingRows) {
  const std::string csv =
      Lines("c,y", 200, [](int row) { return absl::StrCat("c", row % 3, ",", row % 50 + 0.5); });
  const v1::JobSpec spec =
      Spec("{folds: 3, generator: {pool: {builders: {a: {net: {}, file: f}}}}}");
  PoolFiles files;
  files.tables["a"] = Must(ParseCsv(csv));
  const Dataset dataset = Must(PrepareDataset(Must(ParseCsv(csv)), spec, nullptr, files)).dataset;
  EXPECT_EQ(dataset.own_rows.at("a").folds.of_row, dataset.folds.of_row);
}

TEST(Bag, OfABuildersFileHasNoRowThatItsFoldHoldsOut) {
  const std::string csv = HousesCsv(60);
  const std::string more = HousesCsv(10, 2);
  const v1::JobSpec spec =
      Spec("{label: price, folds: 3, generator: {pool: {builders: {a: {net: {}, file: f}}}}}");
  PoolFiles files;
  files.tables["a"] = Must(ParseCsv(csv + more.substr(more.find('\n') + 1)));
  const Dataset dataset = Must(UnpackDataset(
      PackDataset(Must(PrepareDataset(Must(ParseCsv(csv)), spec, nullptr, files)).dataset)));
  const Bag bag = Must(FillBag(dataset, spec.generator().pool().builders(0), 1, 0));
  std::set<double> held_out;
  for (const Row row : dataset.folds.HeldOut(1)) held_out.insert(dataset.table[0][row]);
  EXPECT_EQ(bag.rows.size(), 70 - held_out.size());
  for (const Row row : bag.rows) EXPECT_FALSE(held_out.contains(bag.dataset->table[0][row]));
}

TEST(Bag, DrawsItsSampleFromTheFoldsTrainingRows) {
  const Dataset dataset = DatasetOf(HousesCsv(200), "{label: price, folds: 2}");
  const auto draw = [&](const std::string& sample, uint64_t seed) {
    return Must(FillBag(dataset, Recipe("net: {}, sample: " + sample), 0, seed)).rows;
  };
  const std::vector<Row> bootstrap = draw("{}", 1);
  const std::set different(bootstrap.begin(), bootstrap.end());
  EXPECT_EQ(bootstrap.size(), 100);
  EXPECT_NEAR(different.size(), 63, 12);
  EXPECT_TRUE(std::ranges::includes(dataset.folds.Training(0), different));
  EXPECT_NE(draw("{}", 2), bootstrap);
  const std::vector<Row> half = draw("{share: 0.5, replace: false}", 1);
  EXPECT_EQ(std::set(half.begin(), half.end()).size(), 50);
}

}  // namespace
}  // namespace accrete
