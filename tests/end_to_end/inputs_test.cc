#include <nlohmann/json.hpp>

#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/time/civil_time.h"
#include "base/random.h"
#include "tests/end_to_end/program.h"
#include "tests/support/files.h"
#include "tests/support/tables.h"

namespace accrete {
namespace {

using absl::StrCat;
using testing::HasSubstr;

constexpr const char* kQuick = R"(
iterations: 1
strategies: all
generator: {pool: {builders: {net: {net: {hidden: [16], epochs: 15, batch_size: 32}},
                              trees: {boosted_trees: {depth: 3, learning_rate: 0.3, rounds: 40}}}}}
)";

class InputsTest : public testing::Test {
 protected:
  InputsTest() { folder_.Write("quick.yaml", StrCat(kQuick, "folds: 2")); }

  // The accuracy on fresh rows, of a table whose rows `line` makes from a random stream.
  double Accuracy(const std::string& header, const std::function<std::string(Random&)>& line) {
    Random random(1);
    folder_.Write("train", Lines(header, 1000, [&](int) { return line(random); }));
    folder_.Write("test", Lines(header, 200, [&](int) { return line(random); }));
    Succeed(folder_, "fit train --label y --spec quick.yaml --out m");
    return nlohmann::json::parse(Succeed(folder_, "evaluate m test --json").out).at("accuracy");
  }

  const Scratch folder_;
};

TEST_F(InputsTest, OneTableGivesTheSamePredictionsInEveryDialectAndEncoding) {
  const auto table =
      [](const std::string& header,
         const std::function<std::string(double, absl::CivilDay, const char*, const char*)>& line) {
        Random random(1);
        return Lines(header, 120, [&](int) {
          const double price = std::round(random.Uniform(0, 99900)) / 100;
          const int day = static_cast<int>(random.Below(600));
          const bool far = random.Below(2) == 0;
          return line(price, absl::CivilDay(2021, 1, 1) + day, far ? "Köln" : "Liège",
                      price + day + (far ? 300 : 0) > 950 ? "été" : "5 €");
        });
      };
  const std::string plain = table(
      "größe,day,town,y", [](double price, absl::CivilDay day, const char* town, const char* y) {
        return StrCat(price, ",", absl::FormatCivilTime(day), ",", town, ",", y);
      });
  const std::string german =
      table("Bericht;;;\n\ngröße;day;town;y",
            [](double price, absl::CivilDay day, const char* town, const char* y) {
              return absl::StrFormat("%s;%02d.%02d.%d; \"%s\" ;%s\n",
                                     absl::StrReplaceAll(StrCat(price), {{".", ","}}), day.day(),
                                     day.month(), day.year(), town, y);
            });
  const std::string json =
      table("", [](double price, absl::CivilDay day, const char* town, const char* y) {
        return absl::StrFormat(R"({"größe": %g, "day": "%d/%d/%d", "town": "%s", "y": "%s"})",
                               price, day.month(), day.day(), day.year(), town, y);
      });
  const auto with = [&](const char* from, const char* to) {
    return absl::StrReplaceAll(plain, {{from, to}});
  };

  folder_.Write("plain", plain);
  Succeed(folder_, "fit plain --label y --spec quick.yaml --out first");
  const std::string expected = Succeed(folder_, "predict first plain").out;
  for (const std::string& saved :
       {with(",", "\t"), with(",", "|"), with("\n", "\r"), "\ufeff" + with("\n", "\r\n"),
        Recode(german, "windows-1252"), Recode("\ufeff" + with(",", "\t"), "UTF-16LE"),
        Recode("\ufeff" + german, "UTF-16BE"), Gzip(plain), Zstd(json), json}) {
    folder_.Write("saved", saved);
    Succeed(folder_, "fit saved --label y --spec quick.yaml --out m");
    EXPECT_EQ(Succeed(folder_, "predict m plain").out, expected) << saved.substr(0, 80);
    EXPECT_EQ(Succeed(folder_, "predict first saved").out, expected) << saved.substr(0, 80);
  }

  const size_t half = plain.find('\n', plain.size() / 2) + 1;
  folder_.Write("one", plain.substr(0, half));
  folder_.Write("two", "größe,day,town,y\n" + plain.substr(half));
  Succeed(folder_, "fit one two --label y --spec quick.yaml --out m");
  EXPECT_EQ(Program(folder_, {"predict", "m", "-"}, {.input = folder_ / "plain"}).Wait().out,
            expected);
}

TEST_F(InputsTest, LearnsFromFreeText) {
  EXPECT_GT(Accuracy("review,y",
                     [](Random& random) {
                       const size_t topic = random.Below(3);
                       std::string review;
                       for (int word = 0; word < 12; ++word)
                         absl::StrAppend(&review,
                                         word % 4 == 1 ? StrCat("k", random.Below(40) * 3 + topic)
                                                       : StrCat("w", random.Below(500)),
                                         " ");
                       return StrCat(review, ",topic", topic);
                     }),
            0.95);
}

TEST_F(InputsTest, LearnsFromTheWeekday) {
  EXPECT_GT(Accuracy("day,y",
                     [](Random& random) {
                       const absl::CivilDay day =
                           absl::CivilDay(2000, 1, 1) + static_cast<int>(random.Below(9000));
                       return StrCat(absl::FormatCivilTime(day), ",",
                                     absl::GetWeekday(day) >= absl::Weekday::saturday);
                     }),
            0.99);
}

TEST_F(InputsTest, LearnsFromManyCodesThatLookLikeNumbers) {
  EXPECT_GT(Accuracy("area,noise,y",
                     [](Random& random) {
                       const size_t area = 10000 + 37 * random.Below(120);
                       return StrCat(area, ",", random.Uniform(), ",", Random(area).Below(2));
                     }),
            0.93);
}

TEST_F(InputsTest, LosesNoSignalToALargeOffset) {
  EXPECT_GT(Accuracy("x,y",
                     [](Random& random) {
                       const double x = random.Uniform();
                       return absl::StrFormat("%.3f,%d", 1e12 + x, x > 0.5);
                     }),
            0.97);
}

TEST_F(InputsTest, ValidatesForwardOrOnAFileAndSaysSo) {
  folder_.Write("single.yaml", kQuick);
  folder_.Write("train", SampleCsv(v1::Head::BINARY, 200));
  folder_.Write("check", SampleCsv(v1::Head::BINARY, 70, 2));
  const std::string fit = "fit train --label y --spec single.yaml --out m ";
  EXPECT_THAT(Succeed(folder_, fit + "--order-by a --order-gap 0.1").err,
              HasSubstr("Held-out score on the latest 40 rows by 'a'"));
  const std::string said = Succeed(folder_, fit + "--validation check").err;
  for (const char* words :
       {"Held-out score on the 70 rows of the validation file", " ± ", "prior 0."})
    EXPECT_THAT(said, HasSubstr(words));
}

}  // namespace

}  // namespace accrete
