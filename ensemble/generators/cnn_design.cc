#include "ensemble/generators/cnn_design.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "proto/spec/resolve.h"
#include "table/tensor.h"

namespace accrete {
namespace {

struct Size {
  int filters = 0;  // Of the first stage.
  int depth = 0;
};
constexpr std::array<Size, kCnnSizes> kSizes = {
    {{4, 1}, {8, 1}, {16, 1}, {16, 2}, {24, 2}, {32, 2}, {48, 2}, {64, 2}}};

// A smaller batch would save nothing, as it fills a vector register anyway.
constexpr int kFewestInABatch = 16;
constexpr double kUsualBatchBytes = 250e6;

bool HasHead(const TableShape& shape, v1::Head::Kind kind) {
  return std::ranges::any_of(PartsOf(shape.head),
                             [&](const HeadPart& part) { return part.head.kind() == kind; });
}

bool HasImages(const TableShape& shape) {
  return std::ranges::count(shape.schema.columns(), v1::Column::IMAGE, &v1::Column::type) > 0;
}

// The sides of its images and sequences, ascending.
std::vector<int> ListSides(const TableShape& shape) {
  std::vector<int> sides;
  for (const v1::Column& column : shape.schema.columns()) {
    if (HasPositions(column)) sides.push_back(GridOf(column).width());
    if (column.type() == v1::Column::IMAGE) sides.push_back(GridOf(column).height());
  }
  std::ranges::sort(sides);
  return sides;
}

bool NeedsConvolutions(const TableShape& shape) {
  const auto is_raw = [&](const v1::Column& column) {
    return HasPositions(column) &&
           std::ranges::count(shape.featurizer.columns(), column.name()) == 0;
  };
  return std::ranges::any_of(shape.schema.columns(), is_raw) &&
         (HasLabels(shape.head) || HasHead(shape, v1::Head::NEXT_STEP));
}

// A head without labels is to give its cell back as it is.
bool MayProcess(const v1::JobSpec& spec, const TableShape& shape) {
  return spec.generator().cnn().processors().empty() && !HasPartWithoutLabels(shape.head) &&
         (NeedsConvolutions(shape) || (shape.has_featurizer() && HasImages(shape)));
}

int UsualWindow(const TableShape& shape) {
  return HasImages(shape) || HasHead(shape, v1::Head::NEXT_STEP) ? 3 : 5;
}

v1::ConvolutionsSpec ChooseConvolutions(const CnnDesign& design, Size size,
                                        const TableShape& shape) {
  v1::ConvolutionsSpec spec;
  spec.set_size(design.has_wide_windows ? 2 * UsualWindow(shape) - 1 : UsualWindow(shape));
  const int longest = ListSides(shape).back();
  if (HasHead(shape, v1::Head::NEXT_STEP)) {
    constexpr int kMostCausalStages = 7;
    const int stages =
        std::min<int>(std::bit_width(static_cast<unsigned>(longest)) - 1, kMostCausalStages);
    spec.mutable_filters()->Resize(std::max(stages, 1), size.filters);
    return spec;
  }
  const bool has_images = HasImages(shape);
  spec.set_pool(has_images || longest < 64 ? 2 : 4);
  spec.set_depth(size.depth);
  spec.set_ending(design.pools ? v1::ConvolutionsSpec::POOL : v1::ConvolutionsSpec::FLATTEN);
  constexpr int kMostStages = 5;
  const int last_side = has_images ? 4 : 16;
  for (int side = longest, stage = 0; stage == 0 || (side > last_side && stage < kMostStages);
       ++stage) {
    spec.add_filters(size.filters << std::min(stage, 2));
    side = (side + spec.pool() - 1) / spec.pool();
  }
  return spec;
}

void ChooseProcessors(const CnnDesign& design, const TableShape& shape, v1::NetRecipe& net) {
  // Fewer passes are over before a net could learn its rows by heart.
  constexpr int kEpochsToShift = 8;
  if (design.standardizes_cells)
    net.add_processors()->mutable_standardize()->set_over(v1::ProcessorSpec::Standardize::CELL);
  if (design.flips) net.add_processors()->mutable_random_flip();
  const int shift = ListSides(shape).front() / (net.epochs() < 4 * kEpochsToShift ? 24 : 12);
  if (net.epochs() >= kEpochsToShift && shift > 0 && (HasImages(shape) || design.pools))
    net.add_processors()->mutable_random_shift()->set_size(shift);
}

// A wider one always reconstructs better, and anomalies too, so no search could choose it.
int ChooseBottleneck(const TableShape& shape) {
  const double values = LogitWidth(shape.head);
  return static_cast<int>(std::clamp(std::min(std::sqrt(values) / 2, values / 4), 1.0, 32.0));
}

void ChooseHidden(Size size, const TableShape& shape, v1::NetRecipe& net) {
  const int width = std::clamp(8 * size.filters, 32, 256);
  if (HasLabels(shape.head)) {
    net.add_hidden(net.has_convolutions() || shape.has_featurizer() ? std::min(width, 128) : width);
    net.set_activation(v1::DenseLayer::RELU);
    net.set_dropout(net.epochs() < 4 ? 0.05 : 0.25);
  } else if (HasHead(shape, v1::Head::RECONSTRUCTION)) {
    for (const int units : {width, ChooseBottleneck(shape), width}) net.add_hidden(units);
  }
}

}  // namespace

CnnDesign CnnDesign::Of(const v1::Builder& builder, const TableShape& shape) {
  const v1::NetRecipe& net = builder.net();
  const auto is_by_cell = [](const v1::ProcessorSpec& one) {
    return one.standardize().over() == v1::ProcessorSpec::Standardize::CELL;
  };
  return {.is_flat = !net.has_convolutions(),
          .pools = net.convolutions().ending() == v1::ConvolutionsSpec::POOL,
          .standardizes_cells = std::ranges::any_of(net.processors(), is_by_cell),
          .flips = std::ranges::any_of(net.processors(), &v1::ProcessorSpec::has_random_flip),
          .has_wide_windows = net.convolutions().size() > UsualWindow(shape)};
}

std::vector<CnnDesign> FirstDesigns(const v1::JobSpec& spec, const TableShape& shape) {
  if (!NeedsConvolutions(shape) && MayProcess(spec, shape))
    return {{.is_flat = true}, {.is_flat = true, .flips = true}};
  if (!NeedsConvolutions(shape)) return {{.is_flat = true}};
  if (HasHead(shape, v1::Head::NEXT_STEP)) return {{}, {.has_wide_windows = true}};
  if (HasImages(shape)) return {{}, {.pools = true}};
  // Signals often differ in level and scale, and in a spectrum each position has its own meaning.
  return {{.pools = true, .standardizes_cells = MayProcess(spec, shape)},
          {.pools = true, .has_wide_windows = true},
          {},
          {.is_flat = true}};
}

std::vector<CnnDesign> DesignsNear(const CnnDesign& design, const v1::JobSpec& spec,
                                   const TableShape& shape) {
  std::vector<CnnDesign> near;
  const auto toggle = [&](bool CnnDesign::*choice) {
    near.emplace_back(design).*choice = !(design.*choice);
  };
  if (!NeedsConvolutions(shape)) {
    if (MayProcess(spec, shape)) toggle(&CnnDesign::flips);
    return near;
  }
  if (MayProcess(spec, shape)) {
    if (!design.is_flat) toggle(&CnnDesign::flips);
    toggle(&CnnDesign::standardizes_cells);
  }
  if (design.is_flat) {
    near.insert(near.begin(), {.pools = true, .standardizes_cells = design.standardizes_cells});
    return near;
  }
  if (!HasHead(shape, v1::Head::NEXT_STEP)) toggle(&CnnDesign::pools);
  toggle(&CnnDesign::has_wide_windows);
  return near;
}

v1::Builder MakeCnn(const CnnDesign& design, int size, int epochs, const v1::JobSpec& spec,
                    const TableShape& shape) {
  v1::Builder builder;
  v1::NetRecipe& net = *builder.mutable_net();
  net.set_epochs(epochs);
  net.set_batch_size(shape.training_rows() < 2000 ? 32 : 64);
  if (!design.is_flat)
    *net.mutable_convolutions() = ChooseConvolutions(design, kSizes[size], shape);
  *net.mutable_processors() = spec.generator().cnn().processors();
  if (net.processors().empty() && !HasPartWithoutLabels(shape.head) && shape.HasPositions())
    ChooseProcessors(design, shape, net);
  ChooseHidden(kSizes[size], shape, net);
  while (net.batch_size() > kFewestInABatch &&
         EstimateBatchMemory(builder, shape) > kUsualBatchBytes)
    net.set_batch_size(net.batch_size() / 2);
  // Long steps would undo what a featurizer has learned.
  net.mutable_optimizer()->set_learning_rate(spec.featurizer().fine_tune() ? 0.002
                                             : design.is_flat              ? 0.003
                                                                           : 0.006);
  net.mutable_optimizer()->set_weight_decay(HasLabels(shape.head) ? 0.05 : 0.01);
  net.mutable_optimizer()->set_beta2(0.99);
  return ResolveBuilder(builder);
}

}  // namespace accrete
