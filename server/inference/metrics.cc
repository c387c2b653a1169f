#include "server/inference/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include <array>

namespace accrete {

// Every series is there from the start, so that a rate sees its first event.
struct InferenceMetrics::Series {
  using Counter = prometheus::Counter;
  using Counters = prometheus::Family<Counter>;

  struct Requests {
    Counter& answered;
    Counter& refused;
    Counter& failed;
    prometheus::Histogram& seconds;
  };

  Counters& MakeCounters(const std::string& name, const std::string& help) {
    return prometheus::BuildCounter().Name(name).Help(help).Register(registry);
  }
  Requests MakeRequests(const std::string& protocol) {
    const auto count = [&](const std::string& outcome) -> Counter& {
      return MakeCounters("accrete_inference_requests_total", "Inference requests")
          .Add({{"protocol", protocol}, {"outcome", outcome}});
    };
    return {count("answered"), count("refused"), count("failed"),
            prometheus::BuildHistogram()
                .Name("accrete_inference_seconds")
                .Help("From an inference request to its answer")
                .Register(registry)
                .Add({{"protocol", protocol}},
                     prometheus::Histogram::BucketBoundaries{0.0001, 0.0003, 0.001, 0.003, 0.01,
                                                             0.03, 0.1, 0.3, 1, 3, 10})};
  }
  Counter& Reloads(const std::string& model, bool loaded) {
    return reloads.Add({{"model", model}, {"outcome", loaded ? "loaded" : "refused"}});
  }

  prometheus::Registry registry;
  std::array<Requests, 2> requests = {MakeRequests("http"), MakeRequests("grpc")};
  Counters& rows = MakeCounters("accrete_inference_rows_total", "Rows that were answered");
  Counters& reloads = MakeCounters("accrete_model_reloads_total", "Changes of a model's file");
  Counter& refused_tokens =
      MakeCounters("accrete_refused_tokens_total", "Calls without the right token").Add({});
};

InferenceMetrics::InferenceMetrics() : series_(std::make_unique<Series>()) {}

InferenceMetrics::~InferenceMetrics() = default;

void InferenceMetrics::AddModel(const std::string& model) {
  NoteRows(model, 0);
  for (const bool loaded : {true, false}) series_->Reloads(model, loaded);
}

void InferenceMetrics::NoteRequest(Protocol protocol, const absl::Status& outcome, double seconds) {
  const Series::Requests& requests = series_->requests[static_cast<size_t>(protocol)];
  if (outcome.ok()) {
    requests.answered.Increment();
    requests.seconds.Observe(seconds);
  } else {
    (absl::IsUnavailable(outcome) ? requests.failed : requests.refused).Increment();
  }
}

void InferenceMetrics::NoteRows(const std::string& model, size_t rows) {
  series_->rows.Add({{"model", model}}).Increment(static_cast<double>(rows));
}

void InferenceMetrics::NoteReload(const std::string& model, bool loaded) {
  series_->Reloads(model, loaded).Increment();
}

void InferenceMetrics::NoteRefusedToken() { series_->refused_tokens.Increment(); }

std::string InferenceMetrics::Render() const {
  return prometheus::TextSerializer().Serialize(series_->registry.Collect());
}

}  // namespace accrete
