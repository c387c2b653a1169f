#include "tests/support/tables.h"

#include <array>
#include <cmath>
#include <thread>

#include "absl/strings/str_cat.h"
#include "base/random.h"
#include "client/cpp/client.h"
#include "ensemble/model/model.h"
#include "proto/spec/parse.h"
#include "proto/spec/resolve.h"
#include "server/server.h"
#include "subnetworks/heads/head.h"
#include "subnetworks/predictor.h"
#include "table/read/csv.h"
#include "tests/support/checks.h"
#include "worker/worker.h"

namespace accrete {

std::string SampleCsv(v1::Head::Kind kind, int rows, uint64_t seed) {
  constexpr std::array kColours = {"red", "green", "blue"};
  Random random(seed);
  std::string csv = "a,b,colour,shop,y\n";
  for (int row = 0; row < rows; ++row) {
    const double a = random.Normal();
    const double b = random.Normal();
    const bool gap = random.Uniform() < 0.1;
    const size_t colour = random.Below(3);
    const size_t shop = random.Below(30);
    const double signal = a + (gap ? 1 : std::abs(b) - 1) + (colour == 0 ? 1 : 0) +
                          (shop % 2 == 0 ? 0.5 : -0.5) + 0.2 * random.Normal();
    std::string label = absl::StrCat(100 + 10 * signal);
    if (kind == v1::Head::BINARY) label = signal > 0.5 ? "yes" : "no";
    if (kind == v1::Head::MULTICLASS) label = signal < -0.5 ? "low" : signal < 1 ? "mid" : "top";
    absl::StrAppend(&csv, a, ",", gap ? "" : absl::StrCat(b), ",", kColours[colour], ",s", shop,
                    ",", label, "\n");
  }
  return csv;
}

std::string HousesCsv(int rows, uint64_t seed) {
  Random random(seed);
  return Lines("area,rooms,district,appraisal,price,sold,visits,amenities", rows, [&](int row) {
    const double area = random.Uniform(40, 200);
    const size_t district = random.Below(4);
    const double price = area * static_cast<double>(2 + district) * (1 + 0.1 * random.Normal());
    int visits = 0;  // Poisson, with a mean of 1 + 2 * district.
    for (double left = 1 + 2 * static_cast<double>(district);
         (left += std::log(1 - random.Uniform())) > 0;)
      ++visits;
    const bool sold = area + 20 * random.Normal() < 120;
    return absl::StrCat(area, ",", 1 + static_cast<int>(area / 40 + random.Uniform()), ",d",
                        district, ",", price * (1 + 0.05 * random.Normal()), ",", price, ",",
                        row % 3 == 0 ? ""
                        : sold       ? "yes"
                                     : "no",
                        ",", visits, ",", area > 130 ? "garden" : "",
                        area > 130 && district < 2 ? "|" : "", district < 2 ? "metro" : "");
  });
}

v1::JobSpec Spec(const std::string& yaml) {
  v1::JobSpec spec = Must(ParseSpec(yaml));
  if (!spec.has_label() && spec.heads().empty()) spec.set_label("y");
  return Must(ResolveSpec(spec));
}

v1::Builder Recipe(const std::string& yaml) {
  return Spec("generator: {pool: {builders: {name: only, " + yaml + "}}}")
      .generator()
      .pool()
      .builders(0);
}

absl::StatusOr<PreparedDataset> Prepare(const std::string& csv, const std::string& spec) {
  return PrepareDataset(Must(ParseCsv(csv, LabelColumns(Spec(spec)))), Spec(spec));
}

Dataset DatasetOf(const std::string& csv, const std::string& spec) {
  return Must(Prepare(csv, spec)).dataset;
}

std::vector<double> Values(const Table& table, size_t field) {
  return {table[field].begin(), table[field].end()};
}

std::string Lines(const std::string& header, int rows,
                  const std::function<std::string(int)>& line) {
  std::string text = header + "\n";
  for (int row = 0; row < rows; ++row) absl::StrAppend(&text, line(row), "\n");
  return text;
}

std::vector<Row> LastQuarter(const Dataset& dataset) {
  return RowRange(dataset.table.rows * 3 / 4, dataset.table.rows);
}

TrainedFold TrainOn(const Dataset& dataset, const v1::Builder& builder, double time_used) {
  const std::vector<Row> held_out = LastQuarter(dataset);
  const std::vector<Row> training = RowRange(0, held_out.front());
  FeatureStore store(dataset);
  const auto trainer = Must(StartTraining(builder, {store, training, held_out, 7}));
  while (!trainer->done()) Must(trainer->Advance(time_used));
  return Must(trainer->Finish());
}

Matrix<float> LogitsOf(const FoldModel& model, const Dataset& dataset, Rows rows) {
  Predictor predictor(dataset.schema, dataset.head);
  Must(predictor.Add(PackFoldModel(model)));
  return predictor.Run(0, predictor.Encode(dataset.table, rows));
}

double RelativeLoss(const Dataset& dataset, const TrainedFold& trained) {
  const auto head = MakeHead(dataset.head);
  const Targets targets = dataset.targets.Select(LastQuarter(dataset));
  const std::vector<float> zeros(trained.held_out_logits.values().size());
  return MeanLoss(*head, trained.held_out_logits.values(), targets) /
         MeanLoss(*head, zeros, targets);
}

ModelFile RunJob(const std::string& csv, const std::string& spec) {
  const auto server = Must(Server::InProcess(Must(State::InMemory({}))));
  Worker worker(server->Connect("test", v1::TokenInfo::WORKER), {.slots = 2});
  const std::jthread working(
      [&](const std::stop_token& stop) { EXPECT_TRUE(worker.Run(stop).ok()); });
  const Client client(server->Connect("test", v1::TokenInfo::USER));
  const std::string job = Must(client.Submit(DatasetOf(csv, spec), Spec(spec)));
  Must(client.Wait(job));
  return Must(UnpackModel(Must(client.Download(job))));
}

const v1::CandidateReport& FinalWinner(const ModelFile& model) {
  return *Winner(*model.manifest.iterations().rbegin());
}

std::vector<std::string> MemberNames(const ModelFile& model) {
  std::vector<std::string> names;
  for (const v1::Manifest::Member& member : model.manifest.members())
    names.push_back(member.name());
  return names;
}

Matrix<double> PredictionsOf(const ModelFile& model, const std::string& csv) {
  const Model loaded = Must(Model::Load(Must(UnpackModel(PackModel(model)))));
  const TextTable text = Must(ParseCsv(csv));
  return loaded.Predict(Must(loaded.Convert(text, RowRange(0, text.rows()))));
}

}  // namespace accrete
