// The look of all plots, on Chart.js. It draws on a canvas, where text cannot become markup.

// Okabe and Ito's, which people with any common colour blindness can tell apart.
const PALETTE = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"];
const [BLUE, ORANGE] = PALETTE;
const GREY = "#8a94a0";
const INK = "#1d2733";
// For print without colour.
const DASHES = [[], [7, 3], [2, 2], [9, 3, 2, 3], [4, 4], [12, 3]];
/** @type {import("chart.js").PointStyle[]} */
const MARKS = ["circle", "rect", "triangle", "rectRot", "crossRot", "star"];

Chart.defaults.animation = false;
Chart.defaults.maintainAspectRatio = false;
// Paper is finer than a screen.
Chart.defaults.devicePixelRatio = Math.max(2, devicePixelRatio);
Chart.defaults.color = "#55616e";
Chart.defaults.borderColor = "#e6e9ed";
Chart.defaults.font.family = getComputedStyle(document.documentElement).fontFamily;

// The library does not notice in time that a page is laid out for paper.
matchMedia("print").addEventListener("change", ({ matches }) => {
  Chart.defaults.font.size = matches ? 10 : 12;
  for (const plot of Object.values(Chart.instances)) plot.resize();
});

/**
 * @param {string} title
 * @param {{ticks?: object, [option: string]: unknown}} options The library's, for a linear scale.
 * @param {typeof formatTick} format
 */
function axis(title, options = {}, format = formatTick) {
  return {
    type: "linear",
    title: { display: title !== "", text: title },
    ...options,
    ticks: {
      autoSkipPadding: 12,
      maxRotation: 0,
      includeBounds: false,
      callback: format,
      ...options.ticks,
    },
  };
}

/** @param {string} title */
function shareAxis(title, max = 1) {
  return axis(title, { min: 0, max, ticks: { stepSize: max / 5 } }, formatShare);
}

/**
 * A vertical axis with a row for each name.
 * @param {string[]} names
 */
function namesAxis(names) {
  return {
    type: "category",
    labels: names.map((_, i) => String(i)),
    offset: true,
    grid: { display: false },
    ticks: {
      autoSkip: false,
      color: INK,
      /** @this {import("chart.js").Scale} @param {number} place */
      callback(place) {
        return shorten(names[place], Math.floor(this.chart.width / 18));
      },
    },
  };
}

/**
 * A line in the palette's style at `place`. Without a label it is not in the legend.
 * @param {string} label
 * @param {Point[]} data
 * @param {Partial<Series>} options
 * @returns {Series}
 */
function line(label, data, place = 0, options = {}) {
  const style = place % PALETTE.length;
  return {
    label,
    data: data.filter(({ x, y }) => isNumber(x) && isNumber(y)),
    borderColor: PALETTE[style],
    backgroundColor: PALETTE[style],
    borderDash: DASHES[style],
    borderWidth: 2,
    borderJoinStyle: "round",
    pointStyle: MARKS[style],
    pointRadius: 0,
    clip: 6,
    ...options,
  };
}

/**
 * Points that no line joins.
 * @param {string} label
 * @param {Point[]} data
 * @param {Partial<Series>} options
 */
function dots(label, data, place = 0, options = {}) {
  return line(label, data, place, { showLine: false, pointRadius: 4, borderWidth: 1, ...options });
}

/**
 * A dashed line to compare with.
 * @param {Point} from
 * @param {Point} to
 */
function guide(from, to) {
  return line("", [from, to], 4, { borderColor: GREY, borderWidth: 1, order: 2 });
}

/**
 * As far as both go.
 * @param {number[]} xs
 * @param {number[]} ys
 * @returns {Point[]}
 */
function zip(xs, ys) {
  return xs.slice(0, ys.length).map((x, i) => ({ x, y: ys[i] }));
}

/**
 * The least and the greatest of those that are numbers.
 * @param {number[]} values
 */
function extent(values) {
  const numbers = values.filter(isNumber);
  return {
    min: numbers.reduce((a, b) => Math.min(a, b), Infinity),
    max: numbers.reduce((a, b) => Math.max(a, b), -Infinity),
  };
}

/** @param {import("chart.js").TooltipItem<"line">} item */
function describePoint({ raw, dataset }) {
  const { x, y, tip } = /** @type {Point} */ (raw);
  return tip || `${dataset.label ? `${dataset.label}: ` : ""}${formatBrief(x)}, ${formatBrief(y)}`;
}

/**
 * A plot in a box of its own, which the page's style gives a size.
 * @param {string} description For a reader who cannot see it.
 * @param {object[]} datasets
 * @param {{x: object, y: object}} scales
 * @param {{type?: "line" | "bar", isSideways?: boolean, plugins?: PlotPlugin[]}} kind
 * @returns {{box: HTMLElement, plot: Plot}}
 */
function makePlot(description, datasets, scales, { type = "line", isSideways, plugins } = {}) {
  const canvas = document.createElement("canvas");
  const box = el("div.plot", withAttributes(canvas, { role: "img", "aria-label": description }));
  const labels = {
    usePointStyle: true,
    boxWidth: 7,
    boxHeight: 7,
    filter: (/** @type {{text: string}} */ entry) => Boolean(entry.text),
  };
  const hasLegend = datasets.some((series) => /** @type {Series} */ (series).label);
  /** @type {any} The library's types cannot follow a `type` that varies. */
  const options = {
    scales,
    indexAxis: isSideways ? "y" : "x",
    interaction: { mode: "nearest", axis: "xy", intersect: false },
    plugins: {
      legend: { display: hasLegend, position: "top", align: "end", labels },
      tooltip: { displayColors: false, callbacks: { title: () => "", label: describePoint } },
    },
  };
  const data = /** @type {any} */ ({ datasets });
  return { box, plot: new Chart(canvas, { type, data, options, plugins }) };
}

/**
 * @param {string} title
 * @param {Series[]} datasets
 * @param {{x: object, y: object}} scales
 * @param {Content} reading
 */
function lineFigure(title, datasets, scales, reading) {
  return figure(title, makePlot(title, datasets, scales).box, reading);
}
