// How an ensemble grew and what is in it. The report shows it once, and the live page adds to it.

// Beyond this many, points are drawn smaller.
const CROWD = 150;

/** @typedef {Subnetwork & {iteration: number}} TrainedSubnetwork */
/** @typedef {{name: string, weight: number, share: number, trained?: Subnetwork}} Member */

/** @param {Member} member */
function weightCell({ weight, share }) {
  const digits = { minimumFractionDigits: 3, maximumFractionDigits: 3 };
  return el("span.gauge", bar(share), formatWith(weight, digits));
}

/**
 * @param {(trained: Subnetwork) => string} format
 * @returns {(member: Member) => string}
 */
function ofTrained(format) {
  return ({ trained }) => (trained ? format(trained) : MISSING);
}

/** @param {Subnetwork} trained */
function formatOperations({ cost }) {
  return formatInUnits(cost.operations, ["ops", "k ops", "M ops", "G ops", "T ops", "P ops"]);
}

/** @returns {Table<Member>} */
function makeMemberTable() {
  return new Table(
    [
      {
        heading: "Member",
        cell: ({ name, trained }) => [named(name), el("div.aside", trained ? trained.recipe : "")],
        kind: "wide",
      },
      { heading: "Weight", cell: weightCell, kind: "number" },
      { heading: "Alone", cell: ofTrained((one) => formatHeadline(one.headline)), kind: "number" },
      { heading: "Size", cell: ofTrained((one) => formatBytes(one.cost.bytes)), kind: "number" },
      {
        heading: "One row",
        cell: ofTrained((one) => formatLatency(one.cost.latency)),
        kind: "number",
      },
      { heading: "Training", cell: ofTrained(formatOperations), kind: "number" },
    ],
    30,
  );
}

/** @returns {Table<TrainedSubnetwork>} */
function makeOthersTable() {
  return new Table(
    [
      {
        heading: "Subnetwork",
        cell: ({ name, recipe }) => [named(name), el("div.aside", recipe)],
        kind: "wide",
      },
      { heading: "Left out", cell: ({ failure }) => failure || "it was not chosen" },
      { heading: "Alone", cell: ({ headline }) => formatHeadline(headline), kind: "number" },
      { heading: "Training", cell: formatOperations, kind: "number" },
    ],
    4,
  );
}

/**
 * A plot by iteration, whose datasets come later.
 * @param {string} description
 */
function makeIterationPlot(description) {
  const x = axis("Iteration", { min: -0.5, ticks: { precision: 0 } });
  const made = makePlot(description, [], { x, y: axis("") });
  made.plot.options.plugins.legend.display = true;
  return made;
}

/**
 * @param {Plot} plot
 * @param {string} measure
 * @param {Series[]} datasets
 */
function redrawIterations(plot, measure, datasets) {
  const points = datasets.flatMap(({ data }) => data);
  const { min, max } = extent(points.map(({ y }) => y));
  // A few poor ones would otherwise flatten all the others.
  const isSteep = min > 0 && max > 10 * min;
  const margin = (max - min || Math.abs(max)) / 20;
  plot.options.scales.y = isSteep
    ? axis(`${measure} (log scale)`, { type: "logarithmic", afterBuildTicks: keepRoundTicks })
    : axis(measure, { suggestedMin: min - margin, suggestedMax: max + margin });
  if (points.length > CROWD) for (const series of datasets) series.pointRadius = 2;
  plot.data.datasets = datasets;
  plot.update();
}

/** @param {import("chart.js").Scale} scale */
function keepRoundTicks(scale) {
  scale.ticks = scale.ticks.filter(({ value }) => /^[125]\.0e/.test(value.toExponential(1)));
}

class Growth {
  constructor() {
    /** @type {Iteration[]} */
    this.iterations = [];
    this.candidates = makeIterationPlot("The objective of every candidate, by iteration");
    this.subnetworks = makeIterationPlot("The score of every subnetwork alone, by iteration");
    this.remark = el("span");
    this.summary = el("p");
    this.members = makeMemberTable();
    this.others = makeOthersTable();
    const othersHeading = el("h3", "Other subnetworks, newest first");
    this.othersPart = el("div", othersHeading, this.others.element);

    this.plots = el(
      "div.figures",
      figure("Objective by iteration", this.candidates.box, [
        "Each point is a candidate ensemble, and the line joins the winners. The objective is " +
          "the loss plus any penalty for complexity, so lower is better.",
        this.remark,
      ]),
      figure(
        "Subnetworks by iteration",
        this.subnetworks.box,
        "Each point is one subnetwork, scored alone. A weaker one can still earn weight, if its " +
          "mistakes differ from the others’.",
      ),
    );
    this.tables = el(
      "div",
      this.summary,
      this.members.element,
      el(
        "p.aside",
        "“One row” is the estimated time to predict a row on one recent core. “Training” counts " +
          "floating-point operations for nets, and visits to a cell for trees.",
      ),
      this.othersPart,
    );
  }

  /**
   * @param {Iteration[]} iterations Those after the ones that it has.
   * @param {Ensemble} ensemble The latest winner.
   */
  extend(iterations, ensemble) {
    this.iterations = this.iterations.concat(iterations);
    const trained = this.iterations.flatMap(({ iteration, subnetworks }) =>
      subnetworks.map((subnetwork) => ({ ...subnetwork, iteration })),
    );
    const names = new Set(ensemble.members.map(({ name }) => name));
    const members = trained.filter(({ name }) => names.has(name));
    const others = trained.filter(({ name }) => !names.has(name));
    const last = extent([0, ...this.iterations.map(({ iteration }) => iteration)]).max;
    for (const { plot } of [this.candidates, this.subnetworks])
      plot.options.scales.x.max = last + 0.5;
    this.drawCandidates();
    this.drawSubnetworks(members, others);
    this.listMembers(ensemble, members);
    this.othersPart.hidden = this.others.show(others.reverse()).hidden;
  }

  drawCandidates() {
    const all = this.iterations.flatMap(({ iteration, candidates }) =>
      candidates.map((candidate) => ({ ...candidate, iteration })),
    );
    /** @param {boolean} won */
    const points = (won) =>
      all
        .filter((candidate) => candidate.won === won)
        .map(({ iteration, objective, name, members, failure }) => ({
          x: iteration,
          y: objective === null ? NaN : objective,
          tip: `${name}: ${formatNumber(objective)}, ${failure || countOf(members, "member")}`,
        }));
    redrawIterations(this.candidates.plot, "Objective", [
      line("Winner", points(true), 0, { pointRadius: 3.5 }),
      dots("Other candidate", points(false), 1, { backgroundColor: "transparent" }),
    ]);
    const remark = " This job picks its winners by another score, so the line may also rise.";
    refill(this.remark, all.some((candidate) => candidate.has_score) && remark);
  }

  /**
   * @param {TrainedSubnetwork[]} members
   * @param {TrainedSubnetwork[]} others
   */
  drawSubnetworks(members, others) {
    /** @param {TrainedSubnetwork[]} some */
    const points = (some) =>
      some.map(({ iteration, headline, name }) => ({
        x: iteration,
        y: headline ? headline.value : NaN,
        tip: `${name}: ${formatHeadline(headline)}`,
      }));
    const headline = [...members, ...others].map((one) => one.headline).find(Boolean);
    const measure = headline ? capitalize(formatMetric(headline.metric)) : "Score";
    redrawIterations(this.subnetworks.plot, measure, [
      dots("Member", points(members)),
      dots("Left out", points(others), 2, { borderColor: GREY, backgroundColor: "transparent" }),
    ]);
  }

  /**
   * @param {Ensemble} ensemble
   * @param {Subnetwork[]} trained
   */
  listMembers({ members, cost, has_norms }, trained) {
    const reports = new Map(trained.map((one) => [one.name, one]));
    const largest = extent(members.map(({ weight }) => Math.abs(weight))).max;
    const rows = members.map(({ name, weight }) => ({
      name,
      weight,
      share: Math.abs(weight) / largest,
      trained: reports.get(name),
    }));
    this.members.show(rows.sort((a, b) => b.share - a.share));
    refill(
      this.summary,
      `The ensemble has ${countOf(members.length, "member")}, takes ${formatBytes(cost.bytes)} ` +
        `and predicts one row in about ${formatLatency(cost.latency)}. `,
      largest > 0
        ? "It adds up its members’ outputs, each times its weight, and those need not sum to 1."
        : "None earned any weight, so it predicts the same for every row.",
      has_norms && " A member with several weights shows their summed size, per head.",
    );
  }
}
