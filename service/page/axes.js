// Chart axes. Each has `low` and `high`, a scale (`warp`, `unwarp`) and `tickSets`: lists of
// {value, label}, densest first. A chart uses the first set that fits.

import { numberInWords, tidy } from "./words.js";

export const DAY = 86_400;
const HOUR = 3600;
const LINEAR = { warp: (value) => value, unwarp: (value) => value };
const CROWDED = 0.2; // the least share of an axis that the middle half of the split points should get

export const range = (first, last) => Array.from({ length: Math.max(0, last - first + 1) }, (_, index) => first + index);
export const isoOf = (seconds) => new Date(1000 * seconds).toISOString();

// Months are counted from the year 0.
export const monthOf = (seconds) => 12 * new Date(1000 * seconds).getUTCFullYear() + new Date(1000 * seconds).getUTCMonth();
export const startOfMonth = (month) => Date.UTC(2000, month - 24_000) / 1000;

// The least of 1, 2, 5, 10, 20 and so on that is no less than `size`.
function roundUp(size) {
  const power = 10 ** Math.floor(Math.log10(size));
  return tidy(power * [1, 2, 5, 10].find((factor) => power * factor >= size));
}

const multiples = (low, high, step) => range(Math.ceil(low / step), Math.floor(high / step)).map((n) => tidy(n * step));
const labelled = (values, label) => values.map((value) => ({ value, label: label(value) }));

function linearAxis(low, high, whole, label) {
  const steps = [12, 8, 5, 3, 2].map((count) => roundUp(Math.max((high - low) / count, whole ? 1 : 0) || 1));
  return { low, high, ...LINEAR, tickSets: steps.map((step) => labelled(multiples(low, high, step), label)) };
}

// Logarithmic beyond ±`knee` and linear in between, so that it can show 0 and negative numbers.
function logAxis(low, high, knee, whole, label) {
  const exponents = range(Math.floor(Math.log10(knee)), Math.floor(Math.log10(Math.max(-low, high))));
  function ticks(factors, stride) {
    const powers = exponents.filter((exponent) => exponent % stride === 0).map((exponent) => 10 ** exponent);
    const sizes = powers.flatMap((power) => factors.map((factor) => tidy(factor * power))).filter((size) => size >= knee);
    const values = [...sizes.map((size) => -size).reverse(), 0, ...sizes];
    return labelled(values.filter((value) => value >= low && value <= high && (!whole || Number.isInteger(value))), label);
  }
  return {
    low,
    high,
    isLog: true,
    warp: (value) => Math.asinh(value / knee),
    unwarp: (place) => knee * Math.sinh(place),
    tickSets: [ticks([1, 2, 5], 1), ticks([1, 3], 1), ticks([1], 1), ticks([1], 2), ticks([1], 3)],
  };
}

// Uses a log scale if a linear one would bunch up the `splitPoints`, which is where the curve changes.
export function numberAxis(low, high, { whole, splitPoints = [], label = numberInWords }) {
  const linear = linearAxis(low, high, whole, label);
  const inside = splitPoints.filter((point) => point > low && point < high && Math.abs(point) > 1e-30);
  if (inside.length < 2) return linear;
  const quartile = (sorted, which) => sorted[Math.round((which * (sorted.length - 1)) / 4)];
  const sizes = inside.map(Math.abs).sort((a, b) => a - b);
  const log = logAxis(low, high, roundUp(quartile(sizes, 1) / 5), whole, label);
  const spread = ({ warp }) => (warp(quartile(inside, 3)) - warp(quartile(inside, 1))) / (warp(high) - warp(low));
  return spread(linear) < CROWDED && spread(log) > 1.5 * spread(linear) ? log : linear;
}

// In seconds since 1970, or since midnight for the kind "time".
export function dateAxis(low, high, kind) {
  const ticks = (values, start, end) =>
    labelled(values.filter((value) => value >= low && value <= high), (value) => isoOf(value).slice(start, end));
  if (kind === "time") {
    return { low, high, ...LINEAR, tickSets: [3, 6, 12].map((hours) => ticks(multiples(low, high, hours * HOUR), 11, 16)) };
  }
  const firstDays = (months) => multiples(monthOf(low), monthOf(high), months).map(startOfMonth);
  const tickSets = [
    ...(high - low < 90 * DAY ? [1, 2, 7, 14] : []).map((days) => ticks(multiples(low, high, days * DAY), 0, 10)),
    ...[1, 2, 3, 6].map((months) => ticks(firstDays(months), 0, 7)),
    ...[1, 2, 5, 10, 20, 50, 100, 1000].map((years) => ticks(firstDays(12 * years), 0, 4)),
  ];
  return { low, high, ...LINEAR, tickSets };
}

// The range of probabilities to show. It zooms in near 0 or 1, where the curve would otherwise look flat.
export function probabilityRange(probabilities, threshold) {
  const most = probabilities.reduce((a, b) => Math.max(a, b));
  const least = probabilities.reduce((a, b) => Math.min(a, b));
  const room = (size) => roundUp(Math.max(size, 1e-6));
  if (least > 0.95) return { low: 1 - room(1 - least), high: 1 };
  // Include the threshold, unless it is far above the curve.
  return { low: 0, high: room(threshold > 4 * most ? most : Math.max(most, threshold)) };
}
