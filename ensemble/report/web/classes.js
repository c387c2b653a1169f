// The report's plots for classes and tags.

// Of more curves than the palette has colours, this many stand out.
const WEAKEST_CURVES = 3;
// A larger confusion matrix has no room for counts.
const MOST_COUNTED_CLASSES = 5;

/**
 * @param {Curve[]} curves Weakest first.
 * @param {(curve: Curve) => Point[]} pointsOf
 */
function curveLines(curves, pointsOf) {
  const coloured = curves.length > PALETTE.length ? WEAKEST_CURVES : curves.length;
  return curves.map((curve, place) => {
    const points = pointsOf(curve).map(({ x, y }) => ({
      x,
      y,
      tip: `${shorten(curve.name, 24)}: ${formatShare(x)}, ${formatShare(y)}`,
    }));
    return place < coloured
      ? line(curves.length > 1 ? shorten(curve.name, 24) : "", points, place)
      : line("", points, 0, { borderColor: `${GREY}70`, borderWidth: 1, order: 1 });
  });
}

/**
 * @param {Head} head
 * @param {Curve[]} curves Weakest first.
 */
function curveFigures(head, curves) {
  if (curves.length === 0) return null;
  const [first] = curves;
  const isSingle = curves.length === 1;
  const noun = head.kind === "multilabel" ? "tag" : "class";
  const subject = isSingle
    ? ["For ", named(first.name), ", at every threshold. "]
    : `Each ${noun} against the rest, at every threshold` +
      (curves.length > PALETTE.length ? `; the ${WEAKEST_CURVES} weakest are in colour. ` : ". ");
  const origin = { x: 0, y: 0 };
  const roc = lineFigure(
    "ROC curve",
    [
      ...curveLines(curves, (curve) => [origin, ...zip(curve.false_positive_rates, curve.recalls)]),
      guide(origin, { x: 1, y: 1 }),
    ],
    { x: shareAxis("False positive rate"), y: shareAxis("Recall") },
    [
      subject,
      "Nearer the top left is better, and the diagonal is chance.",
      isSingle && ` The area under the curve is ${formatNumber(first.auc, 3)}.`,
    ],
  );
  const precision = lineFigure(
    "Precision and recall",
    [
      ...curveLines(curves, ({ recalls, precisions }) =>
        zip([0, ...recalls], [precisions[0], ...precisions]),
      ),
      ...(isSingle ? [guide({ x: 0, y: first.share }, { x: 1, y: first.share })] : []),
    ],
    { x: shareAxis("Recall"), y: shareAxis("Precision") },
    [
      "How many of the flagged rows are right, as more of the true ones are found. Nearer the " +
        "top right is better.",
      isSingle &&
        ` Chance is the dashed line, at ${formatShare(first.share)}. The average precision is ` +
          `${formatNumber(first.average_precision, 3)}.`,
    ],
  );
  return [roc, precision];
}

/**
 * @param {Head} head
 * @param {Calibration} calibration
 */
function calibrationFigure(head, { predicted, observed, shares }) {
  const points = zip(predicted, observed)
    .map(({ x, y }, i) => ({
      x,
      y,
      share: shares[i],
      tip: `${formatShare(x)} predicted, ${formatShare(y)} true; ${formatShare(shares[i])} of rows`,
    }))
    .filter(({ x, y }) => isNumber(x) && isNumber(y));
  if (points.length === 0) return null;
  const pointRadius = points.map(({ share }) => 2 + 7 * (Math.sqrt(share) || 0));
  // A rare event's bins would all lie in one corner.
  const highest = extent(points.flatMap(({ x, y }) => [x, y])).max;
  const max = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5].find((bound) => bound >= highest) || 1;
  const of = head.kind === "multilabel" ? "each tag" : "their likeliest class";
  return lineFigure(
    "Calibration",
    [
      line("", points, 0, { pointRadius, borderWidth: 1.5, clip: 10 }),
      guide({ x: 0, y: 0 }, { x: max, y: max }),
    ],
    { x: shareAxis("Predicted probability", max), y: shareAxis("How often it came true", max) },
    [
      "Rows are binned by the probability of ",
      head.kind === "binary" ? named(head.event) : of,
      ", and a larger point has more of them. On the diagonal, a probability means what it says; " +
        "below it, the probability is too high.",
    ],
  );
}

/**
 * A cell of the confusion matrix.
 * @typedef {object} Outcome
 * @property {string} actual
 * @property {string} predicted
 * @property {number} count
 * @property {number} share Of the actual class.
 * @property {boolean} isRight
 */

/**
 * By actual and then by predicted class. Empty if the counts do not fill a square.
 * @param {Confusion} confusion
 * @returns {Outcome[][]}
 */
function listOutcomes({ classes, has_others, counts }) {
  const names = has_others ? [...classes, "(others)"] : classes;
  if (counts.length !== names.length ** 2) return [];
  return names.map((actual, i) => {
    const row = counts.slice(i * names.length, (i + 1) * names.length).map(Number);
    const total = row.reduce((a, b) => a + b, 0);
    return row.map((count, j) => ({
      actual,
      predicted: names[j],
      count,
      share: count / total || 0,
      isRight: i === j,
    }));
  });
}

/**
 * @param {Outcome} outcome
 * @param {number} worst The share at which a mistake is darkest.
 * @param {boolean} hasRoom
 */
function confusionCell({ actual, predicted, count, share, isRight }, worst, hasRoom) {
  const percent = share >= 0.005 ? formatCount(100 * share) : count > 0 && "·";
  const cell = el("td", hasRoom ? [formatCount(count), el("small", formatShare(share))] : percent);
  const depth = 0.55 * (isRight ? share : Math.sqrt(share / worst) || 0);
  const opacity = Math.round(255 * depth).toString(16);
  cell.style.backgroundColor = `${isRight ? BLUE : ORANGE}${opacity.padStart(2, "0")}`;
  cell.title = `${actual} taken for ${predicted}: ${countOf(Math.round(count), "row")}`;
  return cell;
}

/** @param {Outcome[][]} outcomes */
function confusionFigure(outcomes) {
  if (outcomes.length === 0) return null;
  const hasRoom = outcomes.length <= MOST_COUNTED_CLASSES;
  const names = outcomes.map(([{ actual }]) => actual);
  const mistakes = outcomes.flat().filter(({ isRight }) => !isRight);
  const worst = hasRoom ? 1 : extent(mistakes.map(({ share }) => share)).max;
  /** @param {string} name */
  const heading = (name) =>
    withAttributes(el("th", el("span", shorten(name, 24))), { title: name });
  const rows = outcomes.map((row, i) =>
    el("tr", heading(names[i]), row.map((outcome) => confusionCell(outcome, worst, hasRoom))),
  );
  const table = el("table.confusion", el("thead", el("tr", el("td"), names.map(heading))));
  table.append(el("tbody", rows));
  table.classList.toggle("dense", !hasRoom);
  table.classList.toggle("crowded", names.length > 10);
  table.classList.toggle("terse", names.every((name) => name.length <= 2));
  const whole = figure(
    "Confusion matrix",
    [el("div.axis-title", "Actual class down, predicted class across"), el("div.scrolls", table)],
    [
      "Each actual class is split by what the model decided. Blue is right and orange is wrong; " +
        "darker is a larger share of the class.",
      !hasRoom && " Any numbers are percentages, and a dot is less than half of one.",
    ],
  );
  whole.classList.toggle("wide", !hasRoom);
  return whole;
}

/** @param {Outcome[][]} outcomes */
function mistakesFigure(outcomes) {
  const mistakes = outcomes.flat().filter(({ isRight, count }) => !isRight && count > 0);
  if (outcomes.length <= MOST_COUNTED_CLASSES || mistakes.length === 0) return null;
  const rows = mistakes
    .sort((a, b) => b.count - a.count)
    .slice(0, 8)
    .map(({ actual, predicted, count, share }) =>
      el(
        "tr",
        [actual, predicted].map((name) => el("td", named(name))),
        [formatCount(count), formatShare(share)].map((text) => el("td.number", text)),
      ),
    );
  const headings = el(
    "tr",
    [el("th", "Actual"), el("th", "Taken for")],
    [el("th.number", "Rows"), el("th.number", "Of the class")],
  );
  const table = el("table", el("thead", headings), el("tbody", rows));
  return figure("Commonest mistakes", table, "The largest cells off the matrix’s diagonal.");
}

/**
 * @param {Head} head
 * @param {Curve[]} curves Weakest first.
 */
function curveTable(head, curves) {
  if (curves.length < 2) return null;
  /** @type {Table<Curve>} */
  const table = new Table(
    [
      { heading: head.kind === "multilabel" ? "Tag" : "Class", cell: ({ name }) => named(name) },
      { heading: "Rows", cell: ({ share }) => formatShare(share), kind: "number" },
      { heading: "AUC", cell: ({ auc }) => formatNumber(auc), kind: "number" },
      {
        heading: "Average precision",
        cell: (curve) => formatNumber(curve.average_precision),
        kind: "number",
      },
    ],
    PALETTE.length,
  );
  const rest = curves.length < head.classes && `Of ${head.classes}, only the commonest are here.`;
  const whole = figure("The areas under the curves, weakest first", table.show(curves), rest);
  whole.classList.add("wide");
  return whole;
}

/**
 * @param {Head} head
 * @param {HeadReview} review
 */
function classFigures(head, { curves, calibration, confusion }) {
  const sorted = [...curves].sort((a, b) => a.average_precision - b.average_precision);
  const outcomes = confusion ? listOutcomes(confusion) : [];
  return [
    curveFigures(head, sorted),
    calibration ? calibrationFigure(head, calibration) : null,
    mistakesFigure(outcomes),
    confusionFigure(outcomes),
    curveTable(head, sorted),
  ];
}
