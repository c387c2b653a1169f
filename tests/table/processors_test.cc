#include "table/encode/processors.h"

#include <set>

#include "table/encode/encoder.h"
#include "table/encode/tensor_features.h"
#include "tests/support/checks.h"
#include "tests/support/tables.h"

namespace accrete {
namespace {

using testing::ElementsAre;
using testing::FloatNear;
using testing::Pointwise;
using Floats = std::vector<float>;

// Its values have a mean of 10 and a deviation of 2.
v1::Column ColumnOf(v1::Column::Type type, const std::vector<int>& shape) {
  v1::Column column;
  column.set_name("x");
  column.set_type(type);
  column.mutable_shape()->Assign(shape.begin(), shape.end());
  column.mutable_means()->Resize(shape.back(), 10);
  column.mutable_deviations()->Resize(shape.back(), 2);
  return column;
}

const v1::Column kImage = ColumnOf(v1::Column::IMAGE, {2, 4, 1});
const Floats kPixels = {1, 2, 3, 4, 5, 6, 7, 8};
const v1::Column kSequence = ColumnOf(v1::Column::SEQUENCE, {4, 2});

absl::StatusOr<v1::Feature::Tensor> FeatureFor(const v1::Column& column,
                                               const std::string& processors, bool raw) {
  return MakeTensorFeature(
      column, Recipe("net: {processors: [" + processors + "]}").net().processors(), raw);
}

Floats Processed(const v1::Column& column, const Floats& values, const std::string& processors,
                 std::optional<uint64_t> noise = {}, bool raw = true) {
  const v1::Feature::Tensor feature = Must(FeatureFor(column, processors, raw));
  const auto height = static_cast<uint32_t>(feature.grid().height());
  const auto channels = static_cast<uint32_t>(feature.grid().channels());
  const TensorCell cell{false, height, static_cast<uint32_t>(values.size()) / height / channels,
                        channels, values.data()};
  Floats out(CountValues(Must(OutputGrid(feature))), -99);
  Process(feature, cell, noise, out);
  return out;
}

std::set<Floats> AllOutcomes(const v1::Column& column, const Floats& values,
                             const std::string& processors) {
  std::set<Floats> outcomes;
  for (uint64_t noise = 0; noise < 200; ++noise)
    outcomes.insert(Processed(column, values, processors, noise));
  return outcomes;
}

TEST(Processors, StandardizeUnlessTheyScaleThemselves) {
  const Floats steps = {10, 12, 6, NAN};
  EXPECT_THAT(Processed(kSequence, steps, "", {}, false), ElementsAre(0, 1, -2, 0, 0, 0, 0, 0, 2));
  EXPECT_THAT(Processed(kSequence, steps, "random_flip", {}, false),
              ElementsAre(0, 1, -2, 0, 0, 0, 0, 0, 2));
  EXPECT_THAT(Processed(kSequence, steps, "{scale: {factor: 2, offset: 1}}", {}, false),
              ElementsAre(21, 25, 13, 0, 0, 0, 0, 0, 2));
  EXPECT_THAT(Processed(kSequence, steps, "{scale: 4}, standardize", {}, false),
              ElementsAre(0, 1, -2, 0, 0, 0, 0, 0, 2));
}

TEST(Processors, StandardizeACellByItsOwnFiniteValues) {
  EXPECT_THAT(Processed(kSequence, {1, 7, 3, 7, NAN, 7}, "{standardize: cell}"),
              ElementsAre(-1, 0, 1, 0, 0, 0, 0, 0, 3));
}

TEST(Processors, Cast) {
  const v1::Column vector = ColumnOf(v1::Column::VECTOR, {3});
  EXPECT_THAT(Processed(vector, {-3.2, 1.6, 300}, "cast"), ElementsAre(0, 2, 255));
  EXPECT_THAT(Processed(vector, {-3.2, 1.6, 300}, "{cast: integer}, {crop: 1}"),
              ElementsAre(-3, 2, 300));
}

TEST(Processors, ResizeWithoutPassingOverAnyValue) {
  EXPECT_THAT(Processed(kImage, kPixels, "{resize: {size: 4, height: 2}}"),
              Pointwise(FloatNear(1e-6), kPixels));
  EXPECT_THAT(Processed(kImage, kPixels, "{resize: 1}"), ElementsAre(FloatNear(4.5, 1e-6)));
  EXPECT_THAT(Processed(kSequence, {0, 8, 4, 8}, "{resize: 4}"),
              Pointwise(FloatNear(1e-6), Floats{0, 8, 1, 8, 3, 8, 4, 8, 4}));
  const v1::Column signal = ColumnOf(v1::Column::SEQUENCE, {64, 1});
  for (size_t spike = 0; spike < 64; ++spike) {
    Floats values(64);
    values[spike] = 1;
    const Floats shrunk = Processed(signal, values, "{resize: 4}");
    EXPECT_GT(std::ranges::max(std::span(shrunk).first(4)), 0.02) << spike;
  }
}

TEST(Processors, AreRandomOnlyInTraining) {
  EXPECT_EQ(Processed(kImage, kPixels, "{random_shift: 1}, random_flip, {random_flip: vertical}"),
            kPixels);
  EXPECT_THAT(Processed(kImage, kPixels, "{random_crop: 2}"), ElementsAre(2, 3, 6, 7));
  EXPECT_THAT(AllOutcomes(kImage, kPixels, "{crop: 2}"), ElementsAre(Floats{2, 3, 6, 7}));
  EXPECT_THAT(AllOutcomes(kImage, kPixels, "{random_crop: 2}"),
              ElementsAre(Floats{1, 2, 5, 6}, Floats{2, 3, 6, 7}, Floats{3, 4, 7, 8}));
  EXPECT_THAT(AllOutcomes(kImage, kPixels, "random_flip"),
              ElementsAre(kPixels, Floats{4, 3, 2, 1, 8, 7, 6, 5}));
  EXPECT_THAT(AllOutcomes(kImage, kPixels, "{random_flip: vertical}"),
              ElementsAre(kPixels, Floats{5, 6, 7, 8, 1, 2, 3, 4}));
  const std::set<Floats> shifts = AllOutcomes(kImage, kPixels, "{random_shift: 1}");
  EXPECT_EQ(shifts.size(), 9);
  EXPECT_TRUE(shifts.contains({0, 0, 0, 0, 2, 3, 4, 0}));
}

TEST(Processors, KeepASequenceWithinItsLength) {
  EXPECT_THAT(AllOutcomes(kSequence, {1, 2, 3, 4}, "random_flip"),
              ElementsAre(Floats{1, 2, 3, 4, 0, 0, 0, 0, 2}, Floats{3, 4, 1, 2, 0, 0, 0, 0, 2}));
  EXPECT_THAT(AllOutcomes(kSequence, {1, 2, 3, 4}, "{random_crop: 3}"),
              ElementsAre(Floats{1, 2, 3, 4, 0, 0, 2}));
  EXPECT_THAT(Processed(kSequence, {}, "{resize: 2}"), ElementsAre(0, 0, 0, 0, 0));
}

TEST(Processors, ShiftASequenceByATenthAtMost) {
  const v1::Column roomy = ColumnOf(v1::Column::SEQUENCE, {500, 1});
  EXPECT_EQ(AllOutcomes(roomy, Floats(20, 1), "{random_shift: 40}").size(), 5);
}

TEST(Processors, ResizeAGapToNoOutlier) {
  EXPECT_THAT(Processed(kSequence, {10, 12, NAN, 12}, "{resize: 1}, standardize"),
              ElementsAre(0, 1, 1));
}

TEST(Processors, ThatDoNotSuitTheColumnAreRefused) {
  EXPECT_TRUE(Refused(FeatureFor(kImage, "cast, {crop: 3}", false),
                      "processors[1] on 'x': it reaches past cells of 2 x 4"));
  EXPECT_TRUE(Refused(FeatureFor(kImage, "{resize: 2000}", false), "make it smaller"));
}

TEST(Processors, OfAStoredFeatureAreChecked) {
  v1::Schema schema;
  *schema.add_columns() = kImage;
  v1::Feature feature;
  *feature.mutable_tensor() = Must(FeatureFor(kImage, "{crop: 2}", false));
  EXPECT_TRUE(Fits(feature, FieldsOf(schema)));
  v1::Feature damaged = feature;
  damaged.mutable_tensor()->mutable_processors(0)->add_factors(1);
  EXPECT_FALSE(Fits(damaged, FieldsOf(schema)));
  damaged = feature;
  damaged.mutable_tensor()->mutable_grid()->set_width(3);
  EXPECT_FALSE(Fits(damaged, FieldsOf(schema)));
}

}  // namespace
}  // namespace accrete
