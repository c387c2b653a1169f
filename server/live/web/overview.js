// The lists of jobs and workers.

/** @param {number} seconds */
function formatDuration(seconds) {
  const whole = Math.round(seconds);
  if (whole < 120) return `${whole}\u00a0s`;
  const minutes = Math.floor(whole / 60);
  return minutes < 120
    ? `${minutes}\u00a0min`
    : `${Math.floor(minutes / 60)}\u00a0h\u00a0${minutes % 60}\u00a0min`;
}

/** @param {Job} job */
function formatTimeUsed({ seconds, time_limit }) {
  return formatDuration(seconds) + (time_limit === null ? "" : ` of ${formatDuration(time_limit)}`);
}

/** @param {Job} job */
function formatIterations({ iterations, iteration_limit: limit }) {
  return formatCount(iterations) + (limit === null ? "" : ` of ${formatCount(limit)}`);
}

/** @param {Job} job */
function stateBadge({ state }) {
  return withAttributes(el("span.state", state), { "data-state": state });
}

class JobList {
  constructor() {
    this.selected = "";
    /** @type {Table<Job>} */
    this.table = new Table(
      [
        { heading: "Job", cell: (job) => this.link(job), kind: "wide" },
        { heading: "State", cell: stateBadge },
        { heading: "Label", cell: ({ label }) => named(label) },
        { heading: "Owner", cell: ({ owner }) => named(owner) },
        { heading: "Time", cell: formatTimeUsed, kind: "number" },
        { heading: "Iterations", cell: formatIterations, kind: "number" },
        { heading: "Score", cell: ({ headline }) => formatHeadline(headline), kind: "number" },
      ],
      8,
    );
    this.remark = el("p.aside");
    this.element = section("jobs", "Jobs", this.table.element, this.remark);
  }

  /** @param {Job} job */
  link({ id }) {
    const link = withAttributes(el("a", el("code", id)), { href: `#job=${id}` });
    return id === this.selected ? withAttributes(link, { "aria-current": "true" }) : link;
  }

  /**
   * @param {Overview} overview
   * @param {string} selected
   */
  show({ jobs, has_older_jobs }, selected) {
    this.selected = selected;
    this.table.show([...jobs.filter((job) => !job.reason), ...jobs.filter((job) => job.reason)]);
    refill(
      this.remark,
      jobs.length === 0 && ["There is no job yet. ", el("code", "accrete submit"), " starts one."],
      has_older_jobs && [el("code", "accrete status --all"), " lists older jobs too."],
    );
  }
}

/** @param {WorkerStatus} worker */
function slotsCell({ running_tasks, slots }) {
  return el("span.gauge", bar(running_tasks / slots), `${running_tasks} of ${slots}`);
}

class WorkerList {
  constructor() {
    /** @type {Table<WorkerStatus>} */
    this.table = new Table(
      [
        { heading: "Worker", cell: ({ id }) => el("code", id), kind: "wide" },
        { heading: "Host", cell: ({ host }) => named(host) },
        { heading: "Busy slots", cell: slotsCell, kind: "number" },
        {
          heading: "Memory",
          cell: ({ memory_bytes }) => (memory_bytes > 0 ? formatBytes(memory_bytes) : "no limit"),
          kind: "number",
        },
      ],
      12,
    );
    this.summary = el("p");
    this.element = section("workers", "Workers", this.summary, this.table.element);
  }

  /** @param {Overview} overview */
  show({ workers, parameter_servers }) {
    this.table.show(workers);
    const slots = workers.reduce((sum, worker) => sum + worker.slots, 0);
    const busy = workers.reduce((sum, worker) => sum + worker.running_tasks, 0);
    refill(
      this.summary,
      workers.length === 0
        ? ["No worker is connected. ", el("code", "accrete worker"), " starts one."]
        : `${countOf(workers.length, "worker")}, with ${formatCount(busy)} of ` +
            `${countOf(slots, "slot")} busy.`,
      parameter_servers > 0 && ` ${countOf(parameter_servers, "parameter server")}.`,
    );
  }
}
