// The report's plots for labels that are numbers.

/** @param {Residuals["bins"]} bins */
function binFigures(bins) {
  if (bins.length === 0) return null;
  /** @param {keyof Residuals["bins"][0]} field */
  const points = (field) => bins.map((bin) => ({ x: bin.mean_prediction, y: bin[field] }));
  const { min, max } = extent(bins.map((bin) => bin.mean_prediction));
  const band = { borderWidth: 0, backgroundColor: `${BLUE}30`, order: 1 };
  const residuals = lineFigure(
    "Residuals by prediction",
    [
      line("Median", points("median"), 0, { pointRadius: 2.5 }),
      line("", points("low"), 0, band),
      line("10th to 90th percentile", points("high"), 0, {
        ...band,
        fill: "-1",
        pointStyle: "rect",
      }),
      guide({ x: min, y: 0 }, { x: max, y: 0 }),
    ],
    { x: axis("Prediction"), y: axis("Label less prediction") },
    "The band holds eight in ten of the errors. Where it is wide the model is less sure, and " +
      "where it lies above zero the predictions are too low.",
  );
  const means = lineFigure(
    "Labels by prediction",
    [dots("", points("mean_label")), guide({ x: min, y: min }, { x: max, y: max })],
    { x: axis("Mean prediction"), y: axis("Mean label") },
    "Each point stands for an equal share of the rows, whose predictions are near each other. On " +
      "the diagonal, they are right on average.",
  );
  return [residuals, means];
}

/** @param {Residuals} residuals */
function histogramFigure({ edges, shares }) {
  if (shares.length === 0 || edges.length !== shares.length + 1) return null;
  const outline = shares.flatMap((y, i) => {
    const tip = `${formatBrief(edges[i])} to ${formatBrief(edges[i + 1])}: ${formatShare(y)}`;
    return [edges[i], edges[i + 1]].map((x) => ({ x, y, tip }));
  });
  return lineFigure(
    "Distribution of residuals",
    [line("", outline, 0, { fill: "origin", backgroundColor: `${BLUE}50`, borderWidth: 1.5 })],
    { x: axis("Label less prediction"), y: axis("Rows", { min: 0 }, formatShare) },
    "A narrow peak at zero is best, and a long tail means a few large misses. The outermost bars " +
      "also count all that lies beyond them.",
  );
}

/** @param {Calibration} calibration */
function coverageFigure({ predicted, observed }) {
  return lineFigure(
    "Coverage of the quantiles",
    [dots("", zip(predicted, observed)), guide({ x: 0, y: 0 }, { x: 1, y: 1 })],
    { x: shareAxis("Level"), y: shareAxis("Labels up to the quantile") },
    "A quantile at the level 90% should have 90% of the labels at or below it, which puts its " +
      "point on the diagonal.",
  );
}

/** @param {HeadReview} review */
function numberFigures({ residuals, calibration }) {
  return [
    calibration ? coverageFigure(calibration) : null,
    residuals ? [binFigures(residuals.bins), histogramFigure(residuals)] : null,
  ];
}
