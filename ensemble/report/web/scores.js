// The report's scores, and how they were validated.

// Of a normal distribution, 95% lies within this many standard errors.
const Z_95 = 1.96;

/** @type {Record<string, string>} */
const WAYS_TO_VALIDATE = {
  stratified: "Each row was predicted by models that had not trained on it.",
  groups: "Each row was predicted by models that had trained on no row of its group.",
  forward: "So the score is for predicting later rows from earlier ones.",
  hold_out: "The models that were scored had not trained on those rows.",
  validation_file: "No member was trained on that file.",
};

/** @param {Score} score */
function formatInterval({ value, standard_error }) {
  if (!isNumber(standard_error)) return "";
  const margin = Z_95 * standard_error;
  return `95% interval ${formatNumber(value - margin)} to ${formatNumber(value + margin)}`;
}

/** @param {Score | null} score */
function formatScore(score) {
  return score ? formatNumber(score.value) : MISSING;
}

/** @param {Score | null} score */
function formatPrior(score) {
  const prior = score && score.prior;
  // The mean explains none of the variance, but for rounding.
  const isZero = isNumber(prior) && Math.abs(prior) < 1e-9 && score && score.metric === "r2";
  return formatNumber(isZero ? 0 : prior);
}

/** @param {ModelReport} report */
function nameOwnRows({ validation }) {
  return validation.kind === "none" ? "training rows" : "held-out rows";
}

/**
 * @param {Head} head
 * @param {ModelReport} report
 */
function scoreTiles(head, report) {
  const { ensemble, member, file, higher_is_better } = head.metrics[0];
  const direction = `${higher_is_better ? "higher" : "lower"} is better`;
  return [
    el(
      "p.lead",
      el("strong", capitalize(formatMetric(ensemble.metric))),
      ` on the ${nameOwnRows(report)}`,
      file && [" and on ", named(report.rows_name)],
      `; ${direction}.`,
    ),
    el(
      "div.tiles.scores",
      tile("Ensemble", formatScore(ensemble), formatInterval(ensemble)),
      tile("Best single member", formatScore(member), head.best_member),
      tile("Prior", formatPrior(ensemble), "The same answer for every row"),
      file &&
        tile(["Ensemble on ", named(report.rows_name)], formatScore(file), formatInterval(file)),
    ),
  ];
}

/**
 * @param {Head} head
 * @param {ModelReport} report
 */
function scoreTable({ metrics }, report) {
  const hasFile = metrics.some(({ file }) => file);
  /** @param {string[]} texts */
  const headings = (...texts) => texts.map((text) => el("th.number", text));
  /** @param {Content} title @param {number} columns */
  const group = (title, columns) =>
    withAttributes(el("th.group", title), { colspan: String(columns) });
  const rows = metrics.map(({ ensemble, member, file }) => {
    const cells = [formatScore(ensemble), formatScore(member), formatPrior(ensemble)];
    if (hasFile) cells.push(formatScore(file), formatPrior(file));
    return el(
      "tr",
      el("td", capitalize(formatMetric(ensemble.metric))),
      cells.map((cell) => el("td.number", cell)),
    );
  });
  return el(
    "table.metrics",
    el(
      "thead",
      hasFile &&
        el(
          "tr",
          el("td"),
          group(capitalize(nameOwnRows(report)), 3),
          group(named(report.rows_name), 2),
        ),
      el(
        "tr",
        el("th", "Metric"),
        headings("Ensemble", "That member", "Prior"),
        hasFile && headings("Ensemble", "Prior"),
      ),
    ),
    el("tbody", rows),
  );
}

/**
 * @param {Head} head
 * @param {ModelReport} report
 */
function headScores(head, report) {
  return head.metrics.length > 0
    ? [scoreTiles(head, report), el("div.scrolls", scoreTable(head, report))]
    : el("p", "The model has no score for it.");
}

/** @param {ModelReport} report */
function validationNotes({ validation, rows_name }) {
  const { kind, split, held_out_rows, weight_column } = validation;
  const hasFolds = kind === "stratified" || kind === "groups";
  const notes = [
    kind !== "none" &&
      `The score is from ${split}${hasFolds ? `, with ${countOf(held_out_rows, "row")}` : ""}. ` +
        `${WAYS_TO_VALIDATE[kind] || ""}`,
    kind === "none"
      ? `No rows were held out: the score is from ${split}.`
      : "The members’ weights were also fitted without the rows that they were scored on. The " +
        "search did choose the members by those rows, so the score can be a little too good.",
    ...validation.refit,
    validation.has_rare_events &&
      "Nearly all rows have one class, which may be sampled. Scores keep the true rate.",
    weight_column && ["Rows are weighted by ", named(weight_column), "."],
    `The interval is ${Z_95} standard errors either way. It covers the luck of the rows, and ` +
      "not a change in the data or another seed.",
    rows_name && [
      "The scores on ",
      named(rows_name),
      " are those of the finished model. They are a fair test only if it never saw those rows.",
    ],
    ...validation.goal,
  ];
  return el("ul", notes.map((note) => note && el("li", note)));
}

/** @param {ModelReport} report */
function scoreSection(report) {
  const warning =
    "These scores are from the rows that the model was trained on, so they say little about " +
    "new rows.";
  return section(
    "score",
    "Score",
    report.validation.kind === "none" && el("p.notice", warning),
    forEachHead(report, (head) => headScores(head, report)),
    el("div.whole", el("h3", "How it was validated"), validationNotes(report)),
  );
}
