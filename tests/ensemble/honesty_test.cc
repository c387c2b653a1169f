// Whole searches on tables with nothing to learn. What they report must not look like a gain.

#include "absl/strings/str_cat.h"
#include "base/random.h"
#include "tests/support/checks.h"
#include "tests/support/tables.h"

namespace accrete {
namespace {

using absl::StrCat;

constexpr int kRows = 400;
constexpr const char* kSearch = R"(
iterations: 3
strategies: pool
generator:
  pool:
    builders:
      net: {net: {hidden: [16], epochs: 12, batch_size: 32, optimizer: {learning_rate: 0.02}}}
      trees: {boosted_trees: {depth: 4, learning_rate: 0.3, rounds: 25, patience: 10}}
)";

// By how many standard errors the reported score beats the prior's.
double Gain(const std::string& csv, const std::string& options) {
  const ModelFile model = RunJob(csv, kSearch + options);
  const v1::Score score = Winner(*model.manifest.iterations().rbegin())->evaluation().scores(0);
  const double gain = score.prior() - score.value();
  return gain < 1e-9 ? 0 : gain / score.standard_error();
}

class Chance : public testing::TestWithParam<int> {
 protected:
  // Random, but the same for the same `thing`.
  static uint64_t Draw(const std::string& thing, uint64_t bound) {
    return DeriveSeed(GetParam(), thing) % bound;
  }
  static std::string Folds() { return StrCat("folds: 4\nseed: ", GetParam(), "\n"); }
};

TEST_P(Chance, IsAllThatUniqueAndHighCardinalityColumnsGet) {
  const std::string csv = Lines("serial,visitor,town,remark,y", kRows, [](int row) {
    const std::string id = StrCat(row);
    return StrCat(row, ",u", Draw("u" + id, 1 << 30), ",t", Draw("t" + id, 120), ",w",
                  Draw("a" + id, 150), " w", Draw("b" + id, 150), ",", Draw(id, 2));
  });
  EXPECT_LT(Gain(csv, Folds()), 2);
}

TEST_P(Chance, IsAllThatGroupsGetIfTheLabelIsTheGroups) {
  const std::string csv = Lines("patient,height,ward,y", kRows, [](int row) {
    const std::string patient = StrCat("p", row / 8);
    return StrCat(patient, ",", Draw("h" + patient, 1000) + 0.001 * row, ",w",
                  Draw("w" + patient, 40), ",", Draw(patient, 2));
  });
  EXPECT_LT(Gain(csv, Folds() + "group: patient"), 2);
  EXPECT_GT(Gain(csv, Folds()), 5);  // The leak is there to be found.
}

TEST_P(Chance, IsAllThatCopiesOfRowsGet) {
  const std::string csv = Lines("a,b,y", kRows, [](int row) {
    const std::string original = StrCat(row % 100);
    return StrCat(Draw("a" + original, 9999), ".5,", Draw("b" + original, 9999), ",",
                  Draw(original, 999));
  });
  EXPECT_LT(Gain(csv, Folds()), 2);
}

TEST(ForwardScore, IsNotRescuedByWhatComesLater) {
  // The relation triples just as the held-out rows begin, which no earlier row could foresee.
  const std::string csv = Lines("t,a,y", kRows, [](int row) {
    const double a = Random(row).Normal();
    return StrCat(row, ",", a, ",", row < kRows * 4 / 5 ? a : 3 * a);
  });
  const ModelFile model = RunJob(csv, StrCat(kSearch, "order_by: t\nignore: t"));
  EXPECT_GT(Winner(*model.manifest.iterations().rbegin())->evaluation().scores(0).value(), 0.6);
}

INSTANTIATE_TEST_SUITE_P(Seed, Chance, testing::Range(0, 5));

}  // namespace

}  // namespace accrete
