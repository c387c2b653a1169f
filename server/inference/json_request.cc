#include "server/inference/json_request.h"

#include <algorithm>
#include <array>
#include <cfloat>
#include <cmath>
#include <nlohmann/json.hpp>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "base/status.h"
#include "base/text.h"
#include "base/unicode.h"
#include "table/read/json_lines.h"
#include "table/read/limits.h"

namespace accrete {
namespace {

// What a value means, by where it stands.
enum class Slot {
  kOutside,
  kRequest,
  kId,
  kRequestParameters,
  kAllBinary,
  kInputs,
  kInput,
  kInputName,
  kDatatype,
  kShape,
  kDimension,
  kData,
  kCell,
  kInputParameters,
  kBinarySize,
  kOutputs,
  kOutput,
  kOutputName,
  kOutputParameters,
  kIsBinary,
  kIgnored,
};

struct Rule {
  Slot parent;
  absl::string_view key;  // Empty in a list.
  Slot slot;
  absl::string_view demand;
};

constexpr std::array<Rule, 20> kRules = {{
    {Slot::kOutside, "", Slot::kRequest, "the request must be an object with `inputs`"},
    {Slot::kRequest, "id", Slot::kId, "`id` must be a string"},
    {Slot::kRequest, "parameters", Slot::kRequestParameters, "`parameters` must be an object"},
    {Slot::kRequest, "inputs", Slot::kInputs, "`inputs` must be a list"},
    {Slot::kRequest, "outputs", Slot::kOutputs, "`outputs` must be a list"},
    {Slot::kRequestParameters, "binary_data_output", Slot::kAllBinary,
     "`binary_data_output` must be true or false"},
    {Slot::kInputs, "", Slot::kInput,
     "each input must be an object with `name`, `shape`, `datatype` and `data`"},
    {Slot::kInput, "name", Slot::kInputName, "`name` must be a string"},
    {Slot::kInput, "datatype", Slot::kDatatype, "`datatype` must be a string"},
    {Slot::kInput, "shape", Slot::kShape, "`shape` must be a list"},
    {Slot::kInput, "data", Slot::kData, "`data` must be a list"},
    {Slot::kInput, "parameters", Slot::kInputParameters, "`parameters` must be an object"},
    {Slot::kShape, "", Slot::kDimension, "`shape` must hold whole numbers, none negative"},
    {Slot::kData, "", Slot::kCell, "`data` must hold numbers, strings, booleans or nulls"},
    {Slot::kCell, "", Slot::kCell, "`data` must hold numbers, strings, booleans or nulls"},
    {Slot::kInputParameters, "binary_data_size", Slot::kBinarySize,
     "`binary_data_size` must be a count of bytes"},
    {Slot::kOutputs, "", Slot::kOutput, "each output must be an object with `name`"},
    {Slot::kOutput, "name", Slot::kOutputName, "`name` must be a string"},
    {Slot::kOutput, "parameters", Slot::kOutputParameters, "`parameters` must be an object"},
    {Slot::kOutputParameters, "binary_data", Slot::kIsBinary,
     "`binary_data` must be true or false"},
}};
constexpr Rule kIgnore = {Slot::kIgnored, "", Slot::kIgnored, ""};

// Clients write the float 0.1 as 0.10000000149011612. It should count as it does in binary.
TextColumn WithShortFloats(const TextColumn& cells) {
  TextColumn shortened;
  for (size_t row = 0; row < cells.size(); ++row) {
    double value = 0;
    const bool is_float = absl::SimpleAtod(cells[row], &value) && std::abs(value) <= FLT_MAX &&
                          static_cast<float>(value) == value;
    shortened.Append(is_float ? CellOf(static_cast<float>(value)) : std::string(cells[row]));
  }
  return shortened;
}

// The data may come before the shape, so they are cells until the input ends.
absl::Status TurnToValues(InputTensor& tensor) {
  const TextColumn cells = std::exchange(tensor.cells, {});
  for (size_t i = 0; i < cells.size(); ++i) {
    double value = kGap;
    if (cells[i] == "true" || cells[i] == "false") {
      value = cells[i] == "true" ? 1 : 0;
    } else if (!cells[i].empty() && !absl::SimpleAtod(cells[i], &value)) {
      return BadInput("the input ", Quote(tensor.name), " has ", Quote(cells[i]),
                      " among its data; send numbers, or give it the datatype BYTES");
    }
    AppendValue(value, tensor);
  }
  return absl::OkStatus();
}

// Takes the parser's events, so it needs no recursion, and numbers keep their spelling.
class RequestBuilder : public nlohmann::json::json_sax_t {
 public:
  explicit RequestBuilder(absl::string_view binary) : binary_(binary) {}

  absl::StatusOr<JsonRequest> Finish() && {
    RETURN_IF_ERROR(status_);
    if (binary_.empty()) return std::move(request_);
    return BadInput("no input claims the last ", Count(binary_.size(), "byte"),
                    " of the request; check each `binary_data_size`");
  }

  // Outside of data, it stands for a key that is left out.
  bool null() override { return slot() != Slot::kCell || Other(""); }
  bool boolean(bool value) override {
    if (slot() == Slot::kAllBinary) return Set(request_.binary_outputs, value);
    if (slot() == Slot::kIsBinary) return Set(request_.outputs.back().is_binary, value);
    return Other(CellOf(value));
  }
  bool number_integer(number_integer_t value) override { return Other(CellOf(value)); }
  bool number_unsigned(number_unsigned_t value) override {
    if (slot() == Slot::kBinarySize) return Set(binary_size_, value);
    if (slot() != Slot::kDimension) return Other(CellOf(value));
    input().shape.push_back(static_cast<int64_t>(std::min<uint64_t>(value, INT64_MAX)));
    return true;
  }
  bool number_float(number_float_t value, const string_t& spelling) override {
    return Other(value == std::trunc(value) ? CellOf(value) : spelling);
  }
  bool string(string_t& value) override {
    if (slot() == Slot::kId) return Set(request_.id, value);
    if (slot() == Slot::kInputName) return Set(input().name, value);
    if (slot() == Slot::kDatatype) return Set(input().datatype, value);
    if (slot() == Slot::kOutputName) return Set(request_.outputs.back().name, value);
    return Other(Trim(value));
  }
  bool binary(binary_t& /*value*/) override { return Refuse(); }

  bool start_object(size_t /*size*/) override {
    if (slot() == Slot::kInput) request_.inputs.emplace_back();
    if (slot() == Slot::kOutput) request_.outputs.emplace_back();
    return Check(CheckTensorCount(std::max(request_.inputs.size(), request_.outputs.size()))) &&
           Descend({Slot::kRequest, Slot::kRequestParameters, Slot::kInput, Slot::kInputParameters,
                    Slot::kOutput, Slot::kOutputParameters, Slot::kIgnored});
  }
  bool key(string_t& key) override { return Expect(key); }
  bool end_object() override {
    if (open_.back() != Slot::kInput) return Ascend();
    if (input().HasArrays()) return Check(TurnToValues(input())) && TakeBinary() && Ascend();
    if (input().datatype == "FP32") input().cells = WithShortFloats(input().cells);
    return TakeBinary() && Ascend();
  }
  bool start_array(size_t /*size*/) override {
    return Descend(
        {Slot::kInputs, Slot::kShape, Slot::kData, Slot::kCell, Slot::kOutputs, Slot::kIgnored});
  }
  bool end_array() override { return Ascend(); }

  bool parse_error(size_t position, const std::string& /*token*/,
                   const nlohmann::json::exception& /*error*/) override {
    return Check(BadInput("the request is not valid JSON in UTF-8 at byte ", position,
                          "; send one object with `inputs`"));
  }

 private:
  Slot slot() const { return next_->slot; }
  InputTensor& input() { return request_.inputs.back(); }

  template <typename Field, typename Value>
  static bool Set(Field& field, const Value& value) {
    field = value;
    return true;
  }
  bool Check(const absl::Status& status) {
    status_.Update(status);
    return status.ok();
  }
  bool Refuse() { return Check(BadInput(next_->demand)); }

  // For a value that has no meaning of its own where it stands.
  bool Other(absl::string_view cell) {
    if (slot() == Slot::kCell) input().cells.Append(cell);
    return slot() == Slot::kCell || slot() == Slot::kIgnored || Refuse();
  }

  bool Expect(absl::string_view key) {
    const auto* rule = std::ranges::find_if(
        kRules, [&](const Rule& own) { return own.parent == open_.back() && own.key == key; });
    next_ = rule == kRules.end() ? &kIgnore : rule;
    return true;
  }

  bool Descend(std::initializer_list<Slot> allowed) {
    if (std::ranges::count(allowed, slot()) == 0) return Refuse();
    if (open_.size() > kDeepestNesting) {
      return Check(BadInput("the request is nested deeper than the limit of ", kDeepestNesting,
                            "; flatten it"));
    }
    open_.push_back(slot());
    return Expect("");
  }

  bool Ascend() {
    open_.pop_back();
    return Expect("");
  }

  bool TakeBinary() {
    const std::optional<size_t> size = std::exchange(binary_size_, {});
    if (!size) return true;
    if (*size > binary_.size()) {
      return Check(BadInput("the request ends within the binary data of ", Quote(input().name),
                            "; check `binary_data_size` and Inference-Header-Content-Length"));
    }
    const absl::string_view raw = binary_.substr(0, *size);
    binary_.remove_prefix(*size);
    return Check(AppendRaw(raw, input()));
  }

  JsonRequest request_;
  absl::string_view binary_;           // What no input has taken yet.
  std::optional<size_t> binary_size_;  // Of the input that is open.
  std::vector<Slot> open_ = {Slot::kOutside};
  const Rule* next_ = kRules.data();
  absl::Status status_;
};

}  // namespace

absl::StatusOr<JsonRequest> JsonRequest::Parse(absl::string_view json, absl::string_view binary) {
  const std::string mended = MendNonFinite(json);
  RequestBuilder builder(binary);
  nlohmann::json::sax_parse(mended.begin(), mended.end(), &builder);
  return std::move(builder).Finish();
}

}  // namespace accrete
