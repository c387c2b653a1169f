// One job, as it grows.

/** @type {Ensemble} */
const NO_ENSEMBLE = {
  members: [],
  cost: { operations: 0, bytes: 0, latency: 0 },
  has_norms: false,
};

/** @param {Job} job */
function describeActivity({ reason, waiting, running_tasks, queued_tasks }) {
  if (reason) return `Ended: ${reason}.`;
  if (waiting) return `Waiting: ${waiting}.`;
  return `${countOf(running_tasks, "task")} running, ${formatCount(queued_tasks)} queued.`;
}

class JobView {
  /** @param {string} id */
  constructor(id) {
    this.id = id;
    // How many iterations it has been given.
    this.iterations = 0;
    this.ensemble = NO_ENSEMBLE;
    this.growth = new Growth();
    this.status = el("div");
    this.details = el("div", this.growth.plots, el("h3", "Members"), this.growth.tables);
    this.details.hidden = true;
    this.element = section("job", ["Job ", el("code", id)], this.status, this.details);
  }

  /** @param {JobNews} news */
  show({ job, iterations, ensemble }) {
    this.iterations += iterations.length;
    this.ensemble = ensemble || this.ensemble;
    this.details.hidden = this.ensemble === NO_ENSEMBLE;
    if (iterations.length > 0) this.growth.extend(iterations, this.ensemble);
    const { headline } = job;
    refill(
      this.status,
      el("p", stateBadge(job), " Predicting ", named(job.label), ". ", describeActivity(job)),
      el(
        "div.tiles",
        headline
          ? tile("Score", formatNumber(headline.value), capitalize(formatMetric(headline.metric)))
          : tile("Score", MISSING, "No model yet"),
        tile("Members", formatCount(this.ensemble.members.length), "In the ensemble"),
        tile("Iterations", formatIterations(job), job.time_limit === null && bar(job.progress)),
        tile("Time", formatTimeUsed(job), job.time_limit !== null && bar(job.progress)),
      ),
    );
  }

  /** @param {string} reason Why there is nothing to show. */
  showAbsence(reason) {
    this.details.hidden = true;
    refill(this.status, el("p.notice", reason));
  }

  /** The library keeps every plot until it is told to let go. */
  close() {
    this.growth.candidates.plot.destroy();
    this.growth.subnetworks.plot.destroy();
    this.element.remove();
  }
}
