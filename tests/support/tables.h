#ifndef ACCRETE_TESTS_SUPPORT_TABLES_H_
#define ACCRETE_TESTS_SUPPORT_TABLES_H_

// Made-up tables, and short ways to turn text into the things under test.

#include <cstdint>
#include <functional>
#include <string>

#include "accrete/v1/spec.pb.h"
#include "ensemble/model/model_file.h"
#include "subnetworks/training/trainer.h"
#include "table/prepare/prepare.h"

namespace accrete {

// CSV with the columns a, b (numbers, b with gaps), colour (3 categories), shop (30 categories)
// and y, which depends on all of them, and not linearly.
std::string SampleCsv(v1::Head::Kind kind, int rows, uint64_t seed = 1);

// CSV with area, rooms, district and appraisal, which is someone's guess of the price; and labels
// of every kind: price, sold (with gaps), visits (a count) and amenities (tags).
std::string HousesCsv(int rows, uint64_t seed = 1);

// From YAML, resolved, with the label y unless it names another.
v1::JobSpec Spec(const std::string& yaml = "");
// From the YAML of a builder's options, such as "net: {hidden: [8]}".
v1::Builder Recipe(const std::string& yaml);

// The header, and then a line for each row's number.
std::string Lines(const std::string& header, int rows, const std::function<std::string(int)>& line);

absl::StatusOr<PreparedDataset> Prepare(const std::string& csv, const std::string& spec = "");
Dataset DatasetOf(const std::string& csv, const std::string& spec = "");
std::vector<double> Values(const Table& table, size_t field);

// Trains on the first three quarters of the rows and holds out the rest.
TrainedFold TrainOn(const Dataset& dataset, const v1::Builder& builder, double time_used = 0);
// The logits of a model that has been packed and loaded again.
Matrix<float> LogitsOf(const FoldModel& model, const Dataset& dataset, Rows rows);
std::vector<Row> LastQuarter(const Dataset& dataset);
// The held-out loss over that of predicting the prior.
double RelativeLoss(const Dataset& dataset, const TrainedFold& trained);

// Runs a whole job through a coordinator and a worker in this process.
ModelFile RunJob(const std::string& csv, const std::string& spec);
const v1::CandidateReport& FinalWinner(const ModelFile& model);
std::vector<std::string> MemberNames(const ModelFile& model);
// For all rows of the CSV, from the model as it is read back from its bytes.
Matrix<double> PredictionsOf(const ModelFile& model, const std::string& csv);

}  // namespace accrete

#endif  // ACCRETE_TESTS_SUPPORT_TABLES_H_
