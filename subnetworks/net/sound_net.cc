#include "subnetworks/net/sound_net.h"

#include <set>
#include <string>

#include "base/status.h"
#include "subnetworks/net/plan.h"
#include "table/encode/encoder.h"

namespace accrete {

absl::StatusOr<SoundNet> SoundNet::Of(const FoldModel& model, const v1::Schema& schema) {
  const Net* net = std::get_if<Net>(&model.family);
  if (net == nullptr) return BadInput("it is no net");
  SoundNet sound{.net = *net};
  const std::vector<Field> fields = FieldsOf(schema);
  int64_t width = 0;
  for (const Blob& packed : model.features) {
    v1::Feature& feature = sound.features.emplace_back();
    if (!feature.ParseFromString(std::string(packed.bytes())) || !Fits(feature, fields))
      return BadInput("a feature does not fit its column");
    width += Encoder(feature).width();
  }
  if (width > Layer::kMostValues) return BadInput("its features give too many values");
  ASSIGN_OR_RETURN(const Plan plan,
                   Plan::Compile(net->graph, {static_cast<int>(width), /*batch_size=*/1}));
  if (plan.parameter_count() != net->parameters.As<float>().size())
    return BadInput("the net's graph does not match its parameters");
  for (int layer = 0; layer < net->graph.layers_size(); ++layer) {
    sound.parameters.push_back(plan.ParametersOf(layer));
    sound.widths.push_back(plan.WidthOf(layer));
  }
  return sound;
}

std::vector<int> SoundNet::ColumnsIn(const v1::Schema& schema) const {
  const std::vector<Field> fields = FieldsOf(schema);
  std::set<int> columns;
  for (const v1::Feature& feature : features) {
    for (const int field : SourceFields(feature)) columns.insert(fields[field].column);
  }
  return {columns.begin(), columns.end()};
}

}  // namespace accrete
