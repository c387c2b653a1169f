#include "table/encode/encoder.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "base/random.h"
#include "table/encode/processors.h"
#include "table/schema/tokens.h"

namespace accrete {
namespace {

double Scale(double center, double spread, double cell) {
  if (std::isnan(cell)) return 0;
  const double z = std::clamp((cell - center) / spread, -kFarthestScaled, kFarthestScaled);
  return z / std::sqrt(1 + z * z / (kScaledLimit * kScaledLimit));
}

double Transform(const v1::Feature::Direct& direct, double cell) {
  if (!std::isfinite(cell)) return 0;
  if (direct.transform() == v1::Feature::Direct::LOG) cell = std::log(std::max(cell, kDirectTrace));
  if (direct.transform() == v1::Feature::Direct::LOG_OF_ONE_MORE)
    cell = std::log1p(std::max(cell, 0.0));
  if (direct.transform() == v1::Feature::Direct::LOG_ODDS) {
    const double chance = std::clamp(cell, kDirectTrace, 1 - kDirectTrace);
    cell = std::log(chance / (1 - chance));
  }
  return std::clamp((cell - direct.center()) / direct.spread(), -kLargestDirect, kLargestDirect);
}

// How many of the ascending values are below `cell`. Unlike lower_bound it has no branch to miss.
template <typename T>
int CountBelow(const google::protobuf::RepeatedField<T>& ascending, T cell) {
  const T* values = ascending.data();
  int below = 0;
  for (int left = ascending.size(); left > 0; left /= 2)
    below += static_cast<int>(values[below + left / 2] < cell) * (left - left / 2);
  return below;
}

double Bin(const v1::Feature::Binned& binned, double cell) {
  return std::isnan(cell) ? kGap : CountBelow(binned.cuts(), cell);
}

double Rank(const v1::Feature::Ranked& ranked, double cell) {
  if (std::isnan(cell)) return 0;
  const int above = CountBelow(ranked.knots(), cell);
  if (above == 0 || above == ranked.knots_size()) return ranked.scores(std::max(above - 1, 0));
  // Halves cannot overflow.
  const double low = ranked.knots(above - 1) / 2;
  const double part = (cell / 2 - low) / (ranked.knots(above) / 2 - low);
  return ranked.scores(above - 1) + part * (ranked.scores(above) - ranked.scores(above - 1));
}

double LookUp(const v1::Feature::Lookup& lookup, double cell) {
  return std::isnan(cell) ? lookup.unseen() : lookup.values(static_cast<int>(cell));
}

double LookUp(const v1::Feature::Cross& cross, uint64_t pair) {
  const int place = CountBelow(cross.pairs(), pair);
  return place < cross.pairs_size() && cross.pairs(place) == pair ? cross.values(place) : 0;
}

double Calculate(const v1::Feature::Arithmetic& arithmetic, const Table& table, Row row,
                 double value) {
  for (const v1::Feature::Arithmetic::Step& step : arithmetic.steps()) {
    const double other = table[step.field()][row];
    switch (step.operation()) {
      case v1::Feature::Arithmetic::PLUS:
        value += other;
        break;
      case v1::Feature::Arithmetic::MINUS:
        value -= other;
        break;
      case v1::Feature::Arithmetic::TIMES:
        value *= other;
        break;
      default:
        value /= other;
    }
  }
  if (!(std::abs(value) < kLargestArithmetic)) value = kGap;
  return arithmetic.has_ranked() ? Rank(arithmetic.ranked(), value) : value;
}

bool IsSound(const v1::Feature::Ranked& ranked) {
  return !ranked.knots().empty() && ranked.knots_size() == ranked.scores_size();
}

int WidthOf(const v1::Feature& feature) {
  if (feature.has_tensor()) return CountValues(*OutputGrid(feature.tensor()));
  return feature.has_text_scores() ? feature.text_scores().width() : 1;
}

}  // namespace

Encoder::Encoder(v1::Feature feature)
    : feature_(std::move(feature)),
      width_(WidthOf(feature_)),
      vocabulary_({feature_.text_scores().tokens().data(),
                   static_cast<size_t>(feature_.text_scores().tokens_size())}) {}

void Encoder::Encode(const Table& table, Rows rows, float* out, size_t stride,
                     std::optional<uint64_t> noise) const {
  if (feature_.has_tensor()) return EncodeTensor(table, rows, out, stride, noise);
  const std::span<const double> cells = table[feature_.field()];
  const auto each = [&](auto value) {
    for (size_t i = 0; i < rows.size(); ++i) out[i] = static_cast<float>(value(rows[i]));
  };
  switch (feature_.kind_case()) {
    case v1::Feature::kScaled:
      return each([&, center = feature_.scaled().center(), spread = feature_.scaled().spread()](
                      Row row) { return Scale(center, spread, cells[row]); });
    case v1::Feature::kDirect:
      return each([&](Row row) { return Transform(feature_.direct(), cells[row]); });
    case v1::Feature::kRanked:
      return each([&](Row row) { return Rank(feature_.ranked(), cells[row]); });
    case v1::Feature::kBinned:
      return each([&](Row row) { return Bin(feature_.binned(), cells[row]); });
    case v1::Feature::kGapFlag:
      return each([&](Row row) { return std::isnan(cells[row]); });
    case v1::Feature::kIndicator:
      return each(
          [&, code = feature_.indicator().category()](Row row) { return cells[row] == code; });
    case v1::Feature::kLookup:
      return each([&](Row row) { return LookUp(feature_.lookup(), cells[row]); });
    case v1::Feature::kArithmetic:
      return each(
          [&](Row row) { return Calculate(feature_.arithmetic(), table, row, cells[row]); });
    case v1::Feature::kCross:
      return each([&, others = table[feature_.cross().other_field()]](Row row) {
        return LookUp(feature_.cross(), PairOf(cells[row], others[row]));
      });
    case v1::Feature::kKeyword:
      return each([&](Row row) {
        return std::ranges::binary_search(table.Tokens(feature_.field(), row),
                                          feature_.keyword().token());
      });
    default:
      return EncodeText(table, rows, out, stride);
  }
}

void Encoder::EncodeText(const Table& table, Rows rows, float* out, size_t stride) const {
  const auto& weights = feature_.text_scores().weights();
  std::vector<Vocabulary::Entry> entries;
  std::vector<float> scores;
  for (size_t i = 0; i < rows.size(); ++i) {
    entries.clear();
    scores.assign(width(), 0);
    vocabulary_.Append(table.Tokens(feature_.field(), rows[i]), entries);
    AddScores(entries, {weights.data(), static_cast<size_t>(weights.size())}, scores);
    for (size_t k = 0; k < scores.size(); ++k) out[k * stride + i] = scores[k];
  }
}

void Encoder::EncodeTensor(const Table& table, Rows rows, float* out, size_t stride,
                           std::optional<uint64_t> noise) const {
  // Cells are made in rows and written in columns, so a cache line's worth goes at a time.
  constexpr size_t kAtOnce = 16;
  const size_t width = width_;
  thread_local std::vector<float> cells;
  cells.resize(kAtOnce * width);
  for (size_t begin = 0; begin < rows.size(); begin += kAtOnce) {
    const size_t count = std::min(kAtOnce, rows.size() - begin);
    for (size_t i = 0; i < count; ++i) {
      const Row row = rows[begin + i];
      Process(feature_.tensor(), TensorCell::Of(table.Tokens(feature_.field(), row)),
              noise ? std::optional(DeriveSeed(*noise, row)) : std::nullopt,
              std::span(cells).subspan(i * width, width));
    }
    for (size_t k = 0; k < width; ++k) {
      for (size_t i = 0; i < count; ++i) out[k * stride + begin + i] = cells[i * width + k];
    }
  }
}

bool Fits(const v1::Feature& feature, std::span<const Field> fields) {
  constexpr int kWidestFeature = 1000;
  const auto is = [&](int field, Field::Kind kind) {
    return field >= 0 && field < std::ssize(fields) && fields[field].kind == kind;
  };
  const int field = feature.field();
  const v1::Feature::TextScores& scores = feature.text_scores();
  switch (feature.kind_case()) {
    case v1::Feature::kScaled:
    case v1::Feature::kDirect:
    case v1::Feature::kBinned:
    case v1::Feature::kGapFlag:
      return is(field, Field::kNumber);
    case v1::Feature::kRanked:
      return is(field, Field::kNumber) && IsSound(feature.ranked());
    case v1::Feature::kArithmetic:
      return is(field, Field::kNumber) &&
             (!feature.arithmetic().has_ranked() || IsSound(feature.arithmetic().ranked())) &&
             std::ranges::all_of(feature.arithmetic().steps(), [&](const auto& step) {
               return is(step.field(), Field::kNumber);
             });
    case v1::Feature::kIndicator:
      return is(field, Field::kCategory);
    case v1::Feature::kLookup:
      return is(field, Field::kCategory) &&
             feature.lookup().values_size() == fields[field].categories;
    case v1::Feature::kCross:
      return is(field, Field::kCategory) && is(feature.cross().other_field(), Field::kCategory) &&
             feature.cross().pairs_size() == feature.cross().values_size();
    case v1::Feature::kKeyword:
      return is(field, Field::kTokens);
    case v1::Feature::kTensor:
      return is(field, Field::kTensor) && OutputGrid(feature.tensor()).ok() &&
             feature.tensor().grid().SerializeAsString() == fields[field].grid.SerializeAsString();
    default:
      return is(field, Field::kTokens) && scores.width() > 0 && scores.width() <= kWidestFeature &&
             scores.weights_size() == int64_t{scores.tokens_size()} * scores.width();
  }
}

std::vector<int> SourceFields(const v1::Feature& feature) {
  std::vector<int> fields = {feature.field()};
  for (const v1::Feature::Arithmetic::Step& step : feature.arithmetic().steps())
    fields.push_back(step.field());
  if (feature.has_cross()) fields.push_back(feature.cross().other_field());
  return fields;
}

v1::Feature FeatureOf(size_t field) {
  v1::Feature feature;
  feature.set_field(static_cast<int>(field));
  return feature;
}

uint64_t PairOf(double first, double second) {
  if (std::isnan(first + second)) return std::numeric_limits<uint64_t>::max();
  return (static_cast<uint64_t>(first) << 24) + static_cast<uint64_t>(second);
}

Vocabulary::Vocabulary(std::span<const uint32_t> tokens) : slots_(tokens.size()) {
  for (uint32_t slot = 0; slot < tokens.size(); ++slot) slots_[tokens[slot]] = slot;
}

void Vocabulary::Append(std::span<const uint32_t> tokens, std::vector<Entry>& entries) const {
  for (const bool words : {true, false}) {
    const size_t first = entries.size();
    for (const uint32_t token : tokens) {
      if (IsWordToken(token) != words) continue;
      if (const auto found = slots_.find(token); found != slots_.end())
        entries.push_back({found->second});
    }
    const std::span<Entry> added = std::span(entries).subspan(first);
    for (Entry& entry : added) entry.value = 1 / std::sqrt(2 * static_cast<float>(added.size()));
  }
}

void AddScores(std::span<const Vocabulary::Entry> entries, std::span<const float> weights,
               std::span<float> scores) {
  for (const auto [slot, value] : entries) {
    for (size_t k = 0; k < scores.size(); ++k)
      scores[k] += value * weights[slot * scores.size() + k];
  }
}

}  // namespace accrete
