#include <cmath>

#include "absl/strings/str_replace.h"
#include "base/random.h"
#include "table/read/csv.h"
#include "table/schema/columns.h"
#include "tests/support/checks.h"
#include "tests/support/tables.h"

namespace accrete {
namespace {

using absl::StrCat;
using testing::HasSubstr;
using testing::IsEmpty;

struct Month {
  double shift = 0;
  double spread = 1;
  double gaps = 0.05;
  double new_plans = 0;
  double basic = 0.5;
  int year = 2024;
};

std::string MonthCsv(int rows, uint64_t seed, const Month& month = {}) {
  Random random(seed);
  return Lines("age,calls,plan,town,day,y", rows, [&](int row) {
    const std::string age = random.Uniform() < month.gaps
                                ? ""
                                : StrCat(40 + month.shift + 10 * month.spread * random.Normal());
    const double plan = random.Uniform();
    // Towns have a long tail, so some are new in any month.
    const double town = std::floor(std::exp(9 * random.Uniform()));
    return StrCat(age, ",", random.Below(3), ",",
                  plan < month.new_plans ? "gold"
                  : plan < month.basic   ? "basic"
                                         : "plus",
                  ",t", town, ",", month.year, "-03-1", row % 10, ",", row % 2);
  });
}

std::string DriftOf(const std::string& csv) {
  static const v1::Schema schema = DatasetOf(MonthCsv(2000, 0), "columns: {town: category}").schema;
  const TextTable text = Must(ParseCsv(csv));
  std::vector<std::string> notes;
  Must(ApplySchema(schema, text, RowRange(0, text.rows()), &notes));
  return notes.empty() ? "" : notes.front();
}

TEST(Drift, IsNotFoundInMoreOfTheSame) {
  for (int seed = 1; seed <= 60; ++seed)
    EXPECT_THAT(DriftOf(MonthCsv(seed % 2 == 0 ? seed / 2 : 50 * seed, seed, {.year = 2025})),
                IsEmpty())
        << seed;
}

TEST(Drift, NamesTheColumnAndWhatMoved) {
  const auto drift = [](const Month& month) { return DriftOf(MonthCsv(600, 1, month)); };
  EXPECT_THAT(drift({.shift = 6}), HasSubstr("in 1 column:\n  'age' has a shifted range"));
  EXPECT_THAT(drift({.spread = 2}), HasSubstr("'age' has a shifted range"));
  EXPECT_THAT(drift({.gaps = 0.2}), HasSubstr("'age' has more gaps"));
  EXPECT_THAT(drift({.new_plans = 0.03}),
              testing::ContainsRegex("'plan' has new categories in .* .'gold'"));
  EXPECT_THAT(drift({.basic = 0.8}), HasSubstr("'plan' has shifted shares"));
  EXPECT_THAT(DriftOf(MonthCsv(3000, 1, {.gaps = 0})), HasSubstr("'age' has fewer gaps"));
  const std::string csv = MonthCsv(3000, 1);
  EXPECT_THAT(DriftOf(absl::StrReplaceAll(csv, {{"\n,", "\n-999,"}})),
              HasSubstr("a shifted range, of -999"));
}

TEST(Drift, ThatIsCertainButSlightIsNotTold) {
  EXPECT_THAT(DriftOf(MonthCsv(20'000, 1, {.shift = 1.5, .gaps = 0.06})), IsEmpty());
}

}  // namespace

}  // namespace accrete
