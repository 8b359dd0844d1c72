// Names, values and probabilities, as a person writes them.

const GROUPED_FROM = 10_000; // so that a year has no comma
const GROUPED = new Intl.NumberFormat("en", { maximumFractionDigits: 10 });
const VALUE_DIGITS = 12; // significant ones, as in the service's sentences
const LEAST_PERCENT = 0.0001;
const MOST_DECIMALS = 14;
const MOST_NAMED = 5; // the most fields that a sentence lists
const LONGEST_QUOTE = 60; // characters of a text
const FILL_IN = /^not given; used (.+?)(?:, (the|which|inferred) [^,]*)?$/;

// A column may be named "constructor", which every object inherits.
export const own = (object, key) => (object && Object.hasOwn(object, key) ? object[key] : undefined);

// Drops the noise of float arithmetic, as in 0.028589999999999997.
export const tidy = (number) => (Number.isInteger(number) ? number : Number(number.toPrecision(14)));

export function numberInWords(number) {
  const size = Math.abs(number);
  return size >= GROUPED_FROM && size < 1e21 ? GROUPED.format(tidy(number)) : String(tidy(number));
}

// With the training table's marks, so that the service reads the text as this number.
export function digitsOf({ spelling: { layout, decimal } }, number, decimals = layout?.decimals ?? 0) {
  const [, whole, fraction, exponent] = /^(-?\d+)\.?(\d*)(.*)$/.exec(String(tidy(number)));
  const padded = fraction.padEnd(decimals, "0");
  return whole.replace(/\B(?=(\d{3})+$)/g, layout?.thousands ?? "") + (padded && (decimal ?? ".") + padded) + exponent;
}

export const tickInWords = (feature, number) => digitsOf(feature, number, 0);

// For a model file that has a unit, and no layout: $5, 5% or 5 months.
function usualLayout(unit) {
  if (/\p{Sc}/u.test(unit)) return { before: unit, after: "" };
  return { before: "", after: unit && unit !== "%" ? ` ${unit}` : unit };
}

// As the training table wrote its amounts, such as $12,500.50.
export function amountInWords(feature, number) {
  const { before, after } = feature.spelling.layout ?? usualLayout(feature.spelling.unit ?? "");
  const rounded = Number.isInteger(number) ? number : Number(number.toPrecision(VALUE_DIGITS));
  return `${number < 0 ? "-" : ""}${before}${digitsOf(feature, Math.abs(rounded))}${after}`;
}

// One decimal place, or more near 0 and 1, where 0.0% or 100.0% would suggest certainty.
function decimalsFor(probability) {
  const gap = 100 * Math.min(probability, 1 - probability);
  return gap > 0 && gap < 1 ? Math.min(MOST_DECIMALS, 1 - Math.floor(Math.log10(gap))) : 1;
}

// In percent, with as many more decimals as it takes to tell it from `other`.
function toldApart(probability, other) {
  const digits = (share, more) => (100 * share).toFixed(decimalsFor(share) + more);
  const looksSame = (more) => other !== probability && Number(digits(probability, more)) === Number(digits(other, more));
  let more = 0;
  while (more < MOST_DECIMALS && looksSame(more)) more += 1;
  return digits(probability, more);
}

// Given the `threshold`, the figure shows which side of it the probability is on.
export function percent(probability, threshold) {
  const isExtreme = (share) => 100 * Math.min(share, 1 - share) < LEAST_PERCENT;
  if (!isExtreme(probability) || isExtreme(threshold)) return `${toldApart(probability, threshold ?? probability)}%`;
  return probability < 0.5 ? `<${LEAST_PERCENT}%` : `>${100 - LEAST_PERCENT}%`;
}

// For a threshold or a tick, which is often exact: 40%, and not 40.0%.
export const roundPercent = (probability) => `${Number((100 * probability).toPrecision(8))}%`;
export const thresholdInWords = (threshold, probability = threshold) =>
  `${toldApart(threshold, probability).replace(/\.?0+$/, "")}%`;

export const signed = (number, digits = 2) =>
  number.toLocaleString("en", { signDisplay: "exceptZero", minimumFractionDigits: digits, maximumFractionDigits: digits });

export const LIST = new Intl.ListFormat("en-GB");
export const listing = (words) => LIST.format(words);

export const firstFew = (names) =>
  names.length > MOST_NAMED + 1 ? [...names.slice(0, MOST_NAMED), `${names.length - MOST_NAMED} others`] : names;

export const nameOf = (feature) => feature.label?.name ?? feature.name;

export const nameAndUnit = (feature) =>
  feature.spelling.unit ? `${nameOf(feature)} (${feature.spelling.unit})` : nameOf(feature);

function quoted(text) {
  const characters = [...text];
  return `“${characters.slice(0, LONGEST_QUOTE).join("")}${characters.length > LONGEST_QUOTE ? "…" : ""}”`;
}

export function valueInWords(feature, value) {
  if (typeof value === "boolean" && feature.spelling.no_and_yes) return feature.spelling.no_and_yes[Number(value)];
  if (typeof value === "number" && !feature.categories.length) return amountInWords(feature, value);
  if (feature.type === "text") return quoted(value);
  return own(feature.label?.values, String(value)) ?? String(value);
}

// What the service used in place of a missing value, as {text, how}. Null if it used nothing.
export function fillIn(feature, answer) {
  for (const { field, message } of answer.warnings) {
    const match = field === feature.name && FILL_IN.exec(message);
    if (match) return { text: match[1], how: match[2] === "inferred" ? "inferred" : "filled in" };
  }
  return null;
}

// The value that an answer rests on, in words. Null if it stayed missing.
export function valueUsed(feature, record, answer) {
  const filled = fillIn(feature, answer);
  if (filled && feature.type === "text") return null;
  const value = filled?.text ?? own(record, feature.name) ?? null;
  return value === null ? null : valueInWords(feature, value);
}
