#include "server/coordinator/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include <array>

namespace accrete {

// Every series is there from the start, so that a rate sees its first event.
struct Metrics::Series {
  using Counter = prometheus::Counter;
  using Gauge = prometheus::Gauge;
  using Histogram = prometheus::Histogram;

  prometheus::Family<Counter>& Counters(const std::string& name, const std::string& help) {
    return prometheus::BuildCounter().Name(name).Help(help).Register(registry);
  }
  Gauge& MakeGauge(const std::string& name, const std::string& help) {
    return prometheus::BuildGauge().Name(name).Help(help).Register(registry).Add({});
  }
  Counter* Retries(const std::string& cause) {
    return &Counters("accrete_task_retries_total", "Tasks that went back to the queue")
                .Add({{"cause", cause}});
  }
  Histogram& TaskSeconds(const std::string& kind) {
    return prometheus::BuildHistogram()
        .Name("accrete_task_seconds")
        .Help("From a lease to its result")
        .Register(registry)
        .Add({{"kind", kind}}, Histogram::BucketBoundaries{0.01, 0.1, 1, 10, 60, 600, 3600});
  }

  prometheus::Registry registry;
  Gauge& jobs = MakeGauge("accrete_unfinished_jobs", "Jobs that are queued or running");
  Gauge& queued = MakeGauge("accrete_queued_tasks", "Tasks that wait for a slot");
  Gauge& leased = MakeGauge("accrete_leases", "Tasks that workers hold");
  Gauge& workers = MakeGauge("accrete_workers", "Workers that are connected");
  Gauge& slots = MakeGauge("accrete_slots", "The slots of those workers");
  Gauge& waiting =
      MakeGauge("accrete_waiting_workers", "Workers with a slot that waits for a task");
  Gauge& servers = MakeGauge("accrete_parameter_servers", "Parameter servers that are connected");
  Counter& leases = Counters("accrete_leases_granted_total", "Leases given out").Add({});
  Counter& failures = Counters("accrete_task_failures_total", "Tasks that were set aside").Add({});
  std::array<Counter*, 5> retries = {Retries("expired"), Retries("handed_back"), Retries("crashed"),
                                     Retries("straggled"), Retries("server_lost")};
  Histogram& training = TaskSeconds("train");
  Histogram& mixing = TaskSeconds("mix");
  Histogram& reviewing = TaskSeconds("review");
};

Metrics::Metrics() : series_(std::make_unique<Series>()) {}

Metrics::~Metrics() = default;

void Metrics::NoteWaiting(size_t workers) { series_->waiting.Set(static_cast<double>(workers)); }

void Metrics::NoteLease() { series_->leases.Increment(); }

void Metrics::NoteRetry(Retry cause) { series_->retries[static_cast<size_t>(cause)]->Increment(); }

void Metrics::NoteTask(const v1::Task& task, bool failed, double seconds) {
  if (failed) return series_->failures.Increment();
  if (task.has_review()) return series_->reviewing.Observe(seconds);
  (task.has_mix() ? series_->mixing : series_->training).Observe(seconds);
}

std::string Metrics::Render(Ledger& ledger) {
  {
    const Ledger::Lock lock = ledger.TakeLock();
    size_t queued = 0;
    for (const Ledger::JobPointer& job : ledger.unfinished())
      queued += job->tasks().queued().size();
    series_->jobs.Set(static_cast<double>(ledger.unfinished().size()));
    series_->queued.Set(static_cast<double>(queued));
    series_->leased.Set(static_cast<double>(ledger.CountLeases()));
    series_->workers.Set(static_cast<double>(ledger.fleet().workers().size()));
    series_->servers.Set(static_cast<double>(ledger.fleet().servers().size()));
    series_->slots.Set(static_cast<double>(ledger.fleet().slots()));
  }
  return prometheus::TextSerializer().Serialize(series_->registry.Collect());
}

}  // namespace accrete
