// A quick, seeded round of what scripts/fuzz does at length.

#include "base/random.h"
#include "tests/fuzz/targets.h"
#include "tests/support/checks.h"
#include "tests/support/files.h"

namespace accrete {
namespace {

std::string Sample(const std::string& path) {
  return std::string(Must(ReadFile(ACCRETE_SOURCES "/" + path)).bytes());
}

// Some mutants must be accepted and some refused, or the round would show little.
void Mutate(bool (*target)(absl::string_view), const std::string& sample, int trials,
            bool keep_length = false) {
  ASSERT_TRUE(target(sample));
  constexpr absl::string_view kTelling = ",;\t\"\n\r.-/:%$ {}[]&*0e";
  Random random(sample.size());
  int accepted = 0;
  for (int trial = 0; trial < trials; ++trial) {
    std::string bytes = sample;
    for (size_t edits = random.Below(4); edits > 0; --edits) {
      const char byte = random.Below(3) == 0 ? static_cast<char>(random.Below(256))
                                             : kTelling[random.Below(kTelling.size())];
      bytes.replace(random.Below(bytes.size()), keep_length ? 1 : random.Below(3),
                    keep_length ? 1 : random.Below(3), byte);
    }
    accepted += target(bytes) ? 1 : 0;
  }
  EXPECT_GT(accepted, 0);
  EXPECT_LT(accepted, trials);
}

TEST(Mutants, OfTablesAreRefusedOrUsable) {
  const std::string csv = Sample("tests/data/awkward.csv");
  for (const std::string& sample : {csv, Sample("tests/data/awkward.jsonl"), Gzip(csv), Zstd(csv),
                                    Recode("\ufeff" + csv, "UTF-16LE")}) {
    Mutate(FuzzTable, sample, 200);
  }
}

TEST(Mutants, OfTensorFilesAreRefusedOrUsable) {
  for (const std::string ending : {"example", "idx", "jpg", "jsonl", "npy", "npz", "png"})
    Mutate(FuzzTensors, Sample("tests/data/tensors." + ending), 150, /*keep_length=*/true);
}

TEST(Mutants, OfSpecsAreRefusedOrUsable) {
  for (const std::string name : {"auto_ensemble", "graph", "mixture_weights"})
    Mutate(FuzzSpec, Sample("examples/" + name + ".yaml"), 1500);
}

TEST(Mutants, OfModelsAreRefusedOrUsable) {
  for (const std::string name : {"format-2", "format-3"})
    Mutate(FuzzModel, Sample("tests/data/" + name + ".accrete"), 1500, /*keep_length=*/true);
}

}  // namespace

}  // namespace accrete
