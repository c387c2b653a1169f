// The report on the input columns: which matter, how, and as what they were read.

const MOST_IMPORTANCE_BARS = 20;

/**
 * Gives a plot with a row for each name the height that those need.
 * @param {HTMLElement} box
 * @param {number} rows
 * @param {number} pixels For each.
 */
function fitRows(box, rows, pixels) {
  box.style.minHeight = `${80 + rows * pixels}px`;
  return box;
}

/** @param {Importance} importance */
function intervalOf({ rise, standard_error }) {
  const margin = isNumber(standard_error) ? Z_95 * standard_error : 0;
  return [rise - margin, Number(rise) + margin];
}

/**
 * Draws each bar's interval across it.
 * @param {Importance[]} importances
 * @returns {PlotPlugin}
 */
function whiskers(importances) {
  return {
    id: "whiskers",
    afterDatasetsDraw({ ctx, scales }) {
      ctx.save();
      ctx.strokeStyle = INK;
      ctx.lineWidth = 1;
      ctx.beginPath();
      importances.forEach((importance, place) => {
        const y = scales.y.getPixelForValue(place);
        const [left, right] = intervalOf(importance).map((end) => scales.x.getPixelForValue(end));
        ctx.moveTo(left, y);
        ctx.lineTo(right, y);
        for (const x of [left, right]) {
          ctx.moveTo(x, y - 3);
          ctx.lineTo(x, y + 3);
        }
      });
      ctx.stroke();
      ctx.restore();
    },
  };
}

/** @param {ModelReport["importance"]} importance */
function importanceFigure({ columns, rows, loss }) {
  const shown = columns.slice(0, MOST_IMPORTANCE_BARS);
  const data = shown.map(({ column, rise }, place) => ({
    x: rise,
    y: String(place),
    tip: `${column}: ${formatNumber(rise, 3)}`,
  }));
  const { min, max } = extent([0, ...shown.flatMap(intervalOf)]);
  const { box } = makePlot(
    "The importance of each column",
    [{ data, backgroundColor: `${BLUE}a0`, maxBarThickness: 16 }],
    {
      x: axis("Rise in the loss", { min, suggestedMax: max }),
      y: namesAxis(shown.map(({ column }) => column)),
    },
    { type: "bar", isSideways: true, plugins: [whiskers(shown)] },
  );
  box.classList.add("short");
  return figure(
    "Permutation importance",
    fitRows(box, shown.length, 22),
    "How much the loss that the search lowered rises again when one column is shuffled among " +
      `${countOf(rows, "row")}. Unshuffled it is ${formatNumber(loss)}. The whiskers are 95% ` +
      "intervals. Columns that tell the same thing cover for each other, so each may look small." +
      (shown.length < columns.length ? " The table of columns has the rest." : ""),
  );
}

/**
 * @param {Dependence} dependence
 * @param {object} scale For the predictions.
 * @param {(place: number) => string} labelOf For a line.
 */
function categoryDependence({ column, categories, lines }, scale, labelOf) {
  const datasets = lines.map(({ predictions }, place) => {
    const series = dots(labelOf(place), zip(predictions, [...categories.keys()]), place);
    const data = series.data.map(({ x, y }) => ({
      x,
      y: String(y),
      tip: `${shorten(categories[y], 24)}: ${formatNumber(x, 3)}`,
    }));
    return { ...series, data };
  });
  const scales = { x: scale, y: { ...namesAxis(categories), grid: { offset: false } } };
  const { box } = makePlot(`Dependence on ${column}`, datasets, scales, { isSideways: true });
  return fitRows(box, categories.length, 16);
}

/**
 * Gives a scale at least three round ticks. On a narrow plot the library may leave it only one.
 * @param {import("chart.js").Scale} scale
 */
function placeRoundTicks(scale) {
  const widest = (scale.max - scale.min) / 3;
  const power = 10 ** Math.floor(Math.log10(widest));
  const step = [5, 2].map((factor) => factor * power).find((round) => round <= widest) || power;
  const first = Math.ceil(scale.min / step);
  scale.ticks = Array.from({ length: 9 }, (_, i) => ({ value: (first + i) * step })).filter(
    ({ value }) => value <= scale.max,
  );
}

/**
 * @param {Dependence} dependence
 * @param {object} scale For the predictions.
 * @param {(place: number) => string} labelOf For a line.
 * @param {boolean} isDate
 */
function numberDependence({ column, values, lines }, scale, labelOf, isDate) {
  const format = isDate ? formatDate : formatBrief;
  const datasets = lines.map(({ predictions }, place) => {
    const points = zip(values, predictions).map(({ x, y }) => ({
      x,
      y,
      tip: `${format(x)}: ${formatNumber(y, 3)}`,
    }));
    return line(labelOf(place), points, place, { pointRadius: 2 });
  });
  const options = { ...extent(values), afterBuildTicks: placeRoundTicks };
  const x = axis("", options, isDate ? formatDate : formatTick);
  return makePlot(`Dependence on ${column}`, datasets, { x, y: scale }).box;
}

/**
 * @param {Head} head
 * @param {InputColumn[]} columns
 */
function dependenceFigures(head, columns) {
  const dependences = head.review ? head.review.dependences : [];
  if (dependences.length === 0) return null;
  const dates = new Set(columns.filter((column) => column.is_date).map(({ name }) => name));
  const { min, max } = extent(
    dependences.flatMap(({ lines }) => lines.flatMap(({ predictions }) => predictions)),
  );
  const range = { suggestedMin: min, suggestedMax: max };
  const hasClasses = head.classes > 0;
  const figures = dependences.map((dependence) => {
    // So that a few classes keep their colours from plot to plot.
    dependence.lines.sort((a, b) => a.name.localeCompare(b.name, "en"));
    const scale = hasClasses ? axis("Probability", range, formatShare) : axis("Prediction", range);
    /** @param {number} place */
    const labelOf = (place) => {
      const { name } = dependence.lines[place];
      return head.kind === "binary" || name === "" ? "" : shorten(name, 12);
    };
    const box =
      dependence.categories.length > 0
        ? categoryDependence(dependence, scale, labelOf)
        : numberDependence(dependence, scale, labelOf, dates.has(dependence.column));
    return figure(named(dependence.column), box, null);
  });
  const ofClasses = head.kind === "binary" ? named(head.event) : "the classes that move most";
  return [
    el("div.figures.small", figures),
    el(
      "p.aside",
      "Each plot shows the mean ",
      hasClasses ? ["probability of ", ofClasses] : "prediction",
      head.kind === "quantile" && " of the middle quantile",
      ", if every row had that value in the column. All share one scale. That is how the model " +
        "responds, which need not be cause and effect.",
    ),
  ];
}

/** @param {InputColumn} column */
function describeCells({ range, categories, commonest }) {
  if (range) return `${formatBrief(range[0])} to ${formatBrief(range[1])}`;
  if (categories === 0) return MISSING;
  return [
    countOf(categories, "category", "categories"),
    commonest.map(({ name, share }, place) => [
      place === 0 ? ": " : ", ",
      named(shorten(name, 32)),
      `\u00a0${formatShare(share)}`,
    ]),
  ];
}

/** @param {ModelReport} report */
function columnSection({ columns, importance }) {
  const rises = new Map(importance.columns.map(({ column, rise }) => [column, rise]));
  /** @type {Table<InputColumn>["columns"]} */
  const headings = [
    { heading: "Column", cell: ({ name }) => named(name), kind: "wide" },
    { heading: "Read as", cell: ({ type }) => type },
    { heading: "Training cells", cell: describeCells },
    { heading: "Gaps", cell: ({ gap_share }) => formatShare(gap_share), kind: "number" },
  ];
  if (rises.size > 0) {
    headings.push({
      heading: "Importance",
      cell: ({ name }) => formatNumber(rises.get(name), 2),
      kind: "number",
    });
  }
  return section(
    "columns",
    "Columns as they were read",
    el(
      "p.lead",
      "A range runs from the 1st to the 99th percentile, and the categories named are the " +
        "commonest. " +
        (columns.some(({ is_model }) => is_model)
          ? "An earlier model is listed as one prediction. It reads columns of its own, which " +
            "its own report lists."
          : "The model takes no input that is not listed here."),
    ),
    new Table(headings, 100).show(columns),
  );
}
