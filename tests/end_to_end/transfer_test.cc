#include <algorithm>
#include <cmath>
#include <cstring>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/random.h"
#include "tests/end_to_end/cluster_fixture.h"

namespace accrete {
namespace {

using nlohmann::json;
using testing::HasSubstr;
using Embedding = std::vector<std::vector<float>>;

std::string OneNet(const std::string& net, const std::string& more = "") {
  return absl::StrCat("folds: 1\niterations: 1\n", more,
                      "generator: {pool: {builders: {own: {net: ", net, "}}}}\n");
}

Embedding Embed(const Scratch& folder, const std::string& arguments) {
  Embedding embedding;
  for (const json& row : RowsFrom(folder, "embed " + arguments))
    embedding.push_back(row["embedding"]);
  return embedding;
}

// Unlike SampleCsv in the order of its columns and the shares of its categories. It has a further
// column and colour, lacks red and most shops, and has no gaps.
std::string OtherCsv() {
  Random random(3);
  return Lines("z,Shop,extra,colour,b,a", 90, [&](int row) {
    const double a = random.Normal();
    const char* colour = row % 3 > 0 ? "blue" : row % 2 == 0 ? "mauve" : "green";
    return absl::StrCat(a > 0 ? "up" : "down", ",s", 29 - row % 7, ",", random.Normal(), ",",
                        colour, ",", random.Normal(), ",", a);
  });
}

constexpr const char* kTransfer = "other.csv --label z --spec new.yaml --featurizer source";

void FitSource(const Scratch& folder) {
  folder.Write("train.csv", SampleCsv(v1::Head::REGRESSION, 300));
  folder.Write("source.yaml", OneNet("{hidden: [8, 4], epochs: 20, activation: tanh}"));
  Succeed(folder, "fit train.csv --label y --spec source.yaml --out source");
  folder.Write("other.csv", OtherCsv());
  folder.Write(
      "new.yaml",
      OneNet("{hidden: [], epochs: 30, batch_size: 16, optimizer: {learning_rate: 0.03}}"));
}

class TransferTest : public testing::Test {
 protected:
  TransferTest() { FitSource(folder_); }

  const Scratch folder_;
};

TEST_F(TransferTest, TheOutputLayerGivesWhatThePredictionsAreMadeOf) {
  const Embedding logits = Embed(folder_, "source train.csv --layer logits");
  const std::vector<json> answers = RowsFrom(folder_, "predict source train.csv");
  ASSERT_EQ(logits.size(), answers.size());
  const auto rise = [&](size_t row) {
    return answers[row]["prediction"].get<double>() - answers[0]["prediction"].get<double>();
  };
  const size_t far = std::ranges::max_element(logits, {},
                                              [&](const std::vector<float>& row) {
                                                return std::abs(row[0] - logits[0][0]);
                                              }) -
                     logits.begin();
  const double slope = rise(far) / (logits[far][0] - logits[0][0]);
  EXPECT_GT(slope, 1);
  for (size_t row = 0; row < logits.size(); ++row)
    EXPECT_NEAR(rise(row), slope * (logits[row][0] - logits[0][0]), 1e-3);
}

TEST_F(TransferTest, ALayerNeedsOnlyTheColumnsThatItReads) {
  folder_.Write("shops.csv", "shop\ns3\ns7\n");
  folder_.Write("whole.csv", "a,b,colour,shop\n1,2,red,s3\n3,4,blue,s7\n");
  const Embedding alone = Embed(folder_, "source shops.csv --layer embedding");
  EXPECT_NE(alone[0], alone[1]);
  // The shop's values are the last of those that the first hidden layer reads.
  const Embedding all = Embed(folder_, "source whole.csv --layer inputs");
  for (size_t row = 0; row < alone.size(); ++row)
    EXPECT_EQ(alone[row], std::vector(all[row].end() - std::ssize(alone[row]), all[row].end()));
  ExpectRefusal(folder_, "embed source shops.csv", "no column 'a'");
}

TEST_F(TransferTest, AllFormatsHaveTheSameValuesInTheRowsOrder) {
  constexpr size_t kRows = 5000;  // More than a block.
  folder_.Write("many.csv", SampleCsv(v1::Head::REGRESSION, kRows));
  const Embedding lists = Embed(folder_, "source many.csv");
  ASSERT_EQ(lists.size(), kRows);
  const Embedding first = Embed(folder_, "source train.csv");
  EXPECT_TRUE(std::ranges::equal(first, std::span(lists).first(first.size())));

  Succeed(folder_, "embed source many.csv --out many.npy");
  const std::string npy = folder_.Read("many.npy");
  EXPECT_THAT(npy.substr(0, 128), HasSubstr("'shape': (5000, 4)"));
  std::vector<float> last(4);
  ASSERT_EQ(npy.size(), 128 + kRows * sizeof(float) * last.size());
  std::memcpy(last.data(), &npy[npy.size() - 16], 16);
  EXPECT_EQ(last, lists.back());

  const std::vector<std::string> lines =
      absl::StrSplit(Succeed(folder_, "embed source many.csv --keep y").out, '\n');
  EXPECT_EQ(lines[0], "embedding_0,embedding_1,embedding_2,embedding_3,y");
  const std::vector<std::string> cells = absl::StrSplit(lines[kRows], ',');
  EXPECT_EQ(std::stof(cells[3]), lists.back()[3]);
  EXPECT_THAT(folder_.Read("many.csv"), testing::EndsWith("," + cells[4] + "\n"));
}

TEST_F(TransferTest, InspectAndErrorsNameTheLayers) {
  EXPECT_THAT(Succeed(folder_, "inspect source").out, HasSubstr("*dense_1 (4)"));
  ExpectRefusal(folder_, "embed source train.csv --layer top", "'dense_0', 'dense_1', 'logits'");
  ExpectRefusal(folder_, "embed source train.csv --member top", "its nets are 't0_own'");
  ExpectRefusal(folder_, "embed source train.csv --keep y --out e.npy", "only the numbers");
  ExpectRefusal(folder_, "embed source train.csv --keep x --out e.csv", "no column 'x'");
  EXPECT_FALSE(folder_.Has("e.csv"));
  Succeed(folder_, "fit train.csv --label y --families extra_trees --iterations 1 --out trees");
  ExpectRefusal(folder_, "embed trees train.csv", "--families nets");
  Succeed(folder_, "fit train.csv --label y --spec new.yaml --out linear");
  ExpectRefusal(folder_, "embed linear train.csv", "no hidden layer");
}

// The rows that are compared have categories that the new table lacks, and the other way round.
TEST_F(TransferTest, AFrozenFeaturizerGivesTheSameValuesUnderAnotherSchema) {
  const Outcome fitted = Succeed(folder_, absl::StrCat("fit ", kTransfer, " --out frozen"));
  EXPECT_THAT(fitted.err, HasSubstr("layer 'dense_1' of 't0_own' in source, frozen"));
  EXPECT_THAT(fitted.err, HasSubstr("will flatter"));
  Succeed(folder_, absl::StrCat("fit ", kTransfer, " --fine-tune --out tuned"));
  for (const std::string rows : {" train.csv", " other.csv"}) {
    const Embedding original = Embed(folder_, "source" + rows);
    EXPECT_EQ(Embed(folder_, "frozen" + rows + " --layer featurizer/dense_1"), original);
    EXPECT_NE(Embed(folder_, "tuned" + rows + " --layer featurizer/dense_1"), original);
  }
}

TEST_F(TransferTest, ABuilderWithItsOwnRowsOrColumnsKeepsTheFeaturizer) {
  const auto fit = [&](const std::string& builder, const std::string& more = "") {
    folder_.Write("new.yaml",
                  absl::StrCat("{folds: 1, iterations: 1, ", more,
                               "generator: {pool: {builders: {own: {", builder, "}}}}}"));
    Succeed(folder_, absl::StrCat("fit ", kTransfer, " --out new"));
  };
  const Embedding original = Embed(folder_, "source other.csv");
  for (const char* builder :
       {"sample: {share: 0.8}, net: {epochs: 2}", "file: other.csv, net: {epochs: 2}",
        "columns: [a, b, colour, Shop], net: {epochs: 2}",
        "columns: extra, net: {layers: {f: {featurizer: {}}, out: {inputs: f, dense: {}}}}"}) {
    SCOPED_TRACE(builder);
    fit(builder);
    EXPECT_EQ(Embed(folder_, "new other.csv --layer featurizer/dense_1"), original);
  }
  fit("net: {epochs: 2}}, narrow: {columns: [a, extra], net: {epochs: 2}",
      "strategies: all, ensemblers: mean, ");
  ExpectRefusal(folder_, "embed new other.csv --member t0_narrow --layer featurizer/dense_1",
                "no layer");
}

TEST_F(TransferTest, RefusesAFeaturizerThatNoNetWouldRead) {
  folder_.Write("new.yaml", "generator: {pool: {builders: {own: {columns: a, net: {}}}}}");
  ExpectRefusal(folder_, absl::StrCat("fit ", kTransfer), "no net of this job would read");
  ExpectRefusal(folder_, "fit other.csv --label z --featurizer source --families boosted_trees",
                "no net of this job would read");
}

TEST_F(TransferTest, ALargeFeaturizerGetsFewerFoldsUnderABoundOrIsRefused) {
  folder_.Write("source.yaml", OneNet("{hidden: [500, 500], epochs: 1}"));
  Succeed(folder_, "fit train.csv --label y --spec source.yaml --out large");
  const std::string fit =
      "fit other.csv --label z --featurizer large --iterations 1 --out new --max-size ";
  Succeed(folder_, fit + "3MB");
  EXPECT_EQ(json::parse(Succeed(folder_, "inspect new --json").out)["split"]["folds"], 2);
  EXPECT_LT(folder_.Read("new").size(), 3'000'000);
  ExpectRefusal(folder_, fit + "500kB", "the featurizer alone takes 1.0");
}

TEST_F(TransferTest, RefusesWhatWouldChangeHowItsColumnsAreRead) {
  const std::string fit = absl::StrCat("fit ", kTransfer);
  ExpectRefusal(folder_, fit + " --ignore a", "it reads 'a', which this job ignores");
  ExpectRefusal(folder_, fit + " --monotone a:+", "monotone");
  ExpectRefusal(folder_, fit + " --featurizer-layer top", "no layer 'top'");
  ExpectRefusal(folder_, fit + " --out source", "--out would replace source");
  ExpectRefusal(folder_, "fit other.csv --label z --fine-tune", "name one with --featurizer");
  folder_.Write("typed.yaml", "featurizer: source\ncolumns: {a: {type: category}}");
  ExpectRefusal(folder_, "fit other.csv --label z --spec typed.yaml", "another type or shape");
  folder_.Write("named.yaml", "featurizer: source");
  ExpectRefusal(folder_, "fit other.csv --label z --spec named.yaml --out source", "would replace");
  folder_.Write("other.csv", "z,a,b,colour\nup,1,2,red\ndown,3,4,blue\n");
  ExpectRefusal(folder_, fit, "no column 'shop'");
}

TEST_F(TransferTest, LikeTakesTheFeaturizerOverAndFollowsItsFile) {
  Succeed(folder_, absl::StrCat("fit ", kTransfer, " --featurizer-layer dense_0 --out first"));
  EXPECT_THAT(Succeed(folder_, "fit other.csv --like first").err, HasSubstr("layer 'dense_0'"));
  std::filesystem::rename(folder_ / "source", folder_ / "moved");
  Succeed(folder_, "predict first other.csv");
  ExpectRefusal(folder_, "fit other.csv --like first", "--featurizer");
  Succeed(folder_, "fit other.csv --like first --featurizer moved --out second");
  EXPECT_EQ(Embed(folder_, "second other.csv --layer featurizer/dense_0"),
            Embed(folder_, "moved other.csv --layer dense_0"));
}

TEST_F(TransferTest, AStateFolderHoldsTheSearchOfOneFeaturizer) {
  const std::string fit = absl::StrCat("fit ", kTransfer, " --state kept --out new");
  Succeed(folder_, fit);
  EXPECT_THAT(Succeed(folder_, fit).err, HasSubstr("Picking up"));
  Succeed(folder_, "fit train.csv --label y --spec source.yaml --seed 1 --out source");
  ExpectRefusal(folder_, fit, "another table or with other options");
}

TEST_F(ClusterTest, AJobCarriesItsFeaturizer) {
  FitSource(folder_);
  Succeed(folder_, absl::StrCat("fit ", kTransfer, " --out fitted"));
  const std::string job(absl::StripAsciiWhitespace(Do(absl::StrCat("submit ", kTransfer)).out));
  std::filesystem::remove(folder_ / "source");
  const auto worker = StartWorker();
  EXPECT_EQ(ModelOf(job), Hash(folder_.Read("fitted")));
}

// Images of 6 by 6, as flat lists. `across` tells whether a bright line is a row or a column, and
// `early` whether it is among the first three.
std::string LinesInNoise(int rows, uint64_t seed) {
  Random random(seed);
  std::string text;
  for (int row = 0; row < rows; ++row) {
    const bool across = row % 2 == 0;
    const size_t line = random.Below(6);
    std::vector<size_t> pixels(36);
    for (size_t i = 0; i < pixels.size(); ++i)
      pixels[i] = random.Below(60) + ((across ? i / 6 : i % 6) == line ? 190 : 0);
    text += json{{"picture", pixels}, {"across", across}, {"early", line < 3}}.dump() + "\n";
  }
  return text;
}

TEST(ImageTransferTest, TheNewJobReadsImagesAsTheEarlierOneDid) {
  const Scratch folder;
  folder.Write("many.jsonl", LinesInNoise(200, 1));
  folder.Write("few.jsonl", LinesInNoise(60, 2));
  folder.Write("source.yaml", OneNet("{convolutions: [4], hidden: [8], epochs: 10, batch_size: 16, "
                                     "processors: [{standardize: column}, {random_shift: 1}]}",
                                     "columns: {picture: {type: image, shape: [6, 6, 1]}}\n"));
  Succeed(folder, "fit many.jsonl --label across --ignore early --spec source.yaml --out source");
  const std::string inspected = Succeed(folder, "inspect source").out;
  EXPECT_THAT(inspected, HasSubstr("image of 6 × 6 × 1"));
  EXPECT_THAT(inspected, HasSubstr("convolutions 4, then net 8, shifts"));

  // The default generator, and no word on the column.
  Succeed(folder, "fit few.jsonl --label early --featurizer source --iterations 1 --out new");
  EXPECT_THAT(Succeed(folder, "inspect new").out, HasSubstr("image of 6 × 6 × 1"));
  EXPECT_EQ(Embed(folder, "new few.jsonl --layer featurizer/stage_0"),
            Embed(folder, "source few.jsonl"));

  const auto predictions = [&](const std::string& processors) {
    folder.Write("new.yaml", OneNet("{hidden: [], epochs: 5, processors: [" + processors + "]}"));
    Succeed(folder, "fit few.jsonl --label early --featurizer source --spec new.yaml --out varied");
    return Succeed(folder, "predict varied few.jsonl").out;
  };
  // A recipe's shifts and flips reach the featurizer's column, and its scaling does not.
  EXPECT_NE(predictions("{random_flip: vertical}"), predictions(""));
  EXPECT_EQ(predictions("{scale: 2}"), predictions(""));

  Succeed(folder, "fit few.jsonl --like source --out again");
  EXPECT_THAT(Succeed(folder, "inspect again").out, HasSubstr("convolutions 4, then net 8"));
  ExpectRefusal(folder, "export source --onnx source.onnx", "'picture'; run this model with");
  folder.Write("small.jsonl", R"({"picture": [1, 2], "y": 0})"
                              "\n"
                              R"({"picture": [3, 4], "y": 1})");
  ExpectRefusal(folder, "fit small.jsonl --label y --featurizer source", "'picture'");
}

TEST(ImageTransferTest, AShiftPastTheFeaturizersCropFailsWithAMessage) {
  const Scratch folder;
  folder.Write("rows.jsonl", LinesInNoise(60, 1));
  folder.Write("source.yaml", OneNet("{hidden: [4], epochs: 1, processors: [{crop: 3}]}",
                                     "columns: {picture: {type: image, shape: [6, 6, 1]}}\n"));
  Succeed(folder, "fit rows.jsonl --label across --spec source.yaml --out source");
  folder.Write("new.yaml", OneNet("{epochs: 1, processors: [{random_shift: 5}]}"));
  const Outcome outcome =
      Accrete(folder, "fit rows.jsonl --label across --spec new.yaml --featurizer source");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("the featurizer: a feature does not fit"));
}

TEST(ImageTransferTest, AnImageThatTheFeaturizerDoesNotReadGetsConvolutions) {
  const Scratch folder;
  folder.Write("rows.jsonl", LinesInNoise(60, 1));
  folder.Write("source.yaml", OneNet("{hidden: [4], epochs: 2}"));
  Succeed(folder, "fit rows.jsonl --label across --ignore picture --spec source.yaml --out source");
  folder.Write("new.yaml", "{generator: cnn, columns: {picture: {type: image, shape: [6, 6, 1]}}}");
  Succeed(
      folder,
      "fit rows.jsonl --label across --spec new.yaml --featurizer source --iterations 1 --out new");
  const std::string inspected = Succeed(folder, "inspect new").out;
  EXPECT_THAT(inspected, HasSubstr("convolution_0_0"));
  EXPECT_THAT(inspected, HasSubstr("featurizer/dense_0"));
}

}  // namespace
}  // namespace accrete
