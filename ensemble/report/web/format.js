// Numbers and names as text. A page reads the same in every locale, and like the terminal.

const MISSING = "–";

/** @param {unknown} value @returns {value is number} */
function isNumber(value) {
  return Number.isFinite(value);
}

/**
 * By their options. Making one takes far longer than using it.
 * @type {Record<string, Intl.NumberFormat>}
 */
const numberFormats = {};

/**
 * @param {unknown} value
 * @param {Intl.NumberFormatOptions} options
 */
function formatWith(value, options) {
  if (!isNumber(value)) return MISSING;
  const key = JSON.stringify(options);
  numberFormats[key] = numberFormats[key] || new Intl.NumberFormat("en-US", options);
  // Adding 0 takes the sign off -0.
  return numberFormats[key].format(value + 0).replace("-", "−");
}

/**
 * With so many significant digits, or in full if it is a large one.
 * @param {unknown} value
 */
function formatNumber(value, digits = 4) {
  const size = isNumber(value) ? Math.abs(value) : 0;
  if (size >= 1e12 || (size > 0 && size < 1e-4))
    return formatWith(value, { notation: "scientific", maximumSignificantDigits: 3 });
  if (size === 0 || size >= 10 ** (digits - 1)) return formatCount(value);
  return formatWith(value, { minimumSignificantDigits: digits, maximumSignificantDigits: digits });
}

/**
 * Without trailing zeros. Years get no comma.
 * @param {unknown} value
 */
function formatBrief(value) {
  const size = isNumber(value) ? Math.abs(value) : 0;
  return size >= 1e4 || size < 1e-6
    ? formatNumber(value)
    : formatWith(value, { maximumSignificantDigits: 6, useGrouping: false });
}

/**
 * Like the others on its axis: "5K" beside "10K".
 * @param {number} value
 * @param {number} _place
 * @param {{value: number}[]} ticks
 */
function formatTick(value, _place, ticks) {
  return ticks.some((tick) => Math.abs(tick.value) >= 1e4) && Math.abs(value) < 1e15
    ? formatWith(value, { notation: "compact", maximumSignificantDigits: 6 })
    : formatBrief(value);
}

/** @param {unknown} value */
function formatCount(value) {
  return formatWith(value, { maximumFractionDigits: 0 });
}

/** @param {unknown} share From 0 to 1. */
function formatShare(share) {
  return isNumber(share) && share < 0.01
    ? formatWith(share, { style: "percent", maximumSignificantDigits: 2 })
    : formatWith(share, { style: "percent", maximumFractionDigits: 1 });
}

/**
 * In the largest of the units that it reaches. Each is a thousand of the one before.
 * @param {number} value
 * @param {string[]} units
 */
function formatInUnits(value, units) {
  if (!isNumber(value)) return MISSING;
  let place = 0;
  while (place + 1 < units.length && value >= 999.5 * 1000 ** place) ++place;
  const scaled = formatWith(value / 1000 ** place, { maximumSignificantDigits: 3 });
  return `${scaled}\u00a0${units[place]}`;
}

/** @param {number} bytes */
function formatBytes(bytes) {
  return formatInUnits(bytes, ["B", "kB", "MB", "GB", "TB"]);
}

/** @param {number} seconds */
function formatLatency(seconds) {
  return formatInUnits(seconds * 1e6, ["µs", "ms", "s"]);
}

/** @param {number} seconds Since 1970. */
function formatDate(seconds) {
  const date = new Date(seconds * 1000);
  return isNumber(date.getTime()) ? date.toISOString().split("T")[0] : MISSING;
}

/**
 * "log loss", from "log_loss".
 * @param {string} name
 */
function formatMetric(name) {
  if (name === "r2") return "R²";
  return /^(auc|f1|mae|nll|rmse|rmsle)$/.test(name) ? name.toUpperCase() : name.replace(/_/g, " ");
}

/** @param {Headline} headline */
function formatHeadline(headline) {
  return headline ? `${formatMetric(headline.metric)} ${formatNumber(headline.value)}` : MISSING;
}

/**
 * "1 row", "2,000 rows".
 * @param {number} count
 * @param {string} noun
 */
function countOf(count, noun, plural = `${noun}s`) {
  return `${formatCount(count)} ${count === 1 ? noun : plural}`;
}

/** @param {string} text */
function capitalize(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/**
 * A user's name for something, cut to fit into a plot.
 * @param {string} name
 * @param {number} most Characters.
 */
function shorten(name, most) {
  const characters = [...(name || "(empty)")];
  if (characters.length <= most) return characters.join("");
  // Names that begin alike often differ at the end.
  const tail = Math.floor(most / 3);
  return [...characters.slice(0, most - tail - 1), "…", ...characters.slice(-tail)].join("");
}
