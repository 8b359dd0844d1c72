// Names, values and probabilities, as a person writes them.

const GROUPED_FROM = 10_000; // so that a year has no comma
const GROUPED = new Intl.NumberFormat("en", { maximumFractionDigits: 10 });
const LEAST_PERCENT = 0.0001;
const FILL_IN = /^not given; used (.+?)(?:, (the|which|inferred) [^,]*)?$/;

// A column may be named "constructor", which every object inherits.
export const own = (object, key) => (object && Object.hasOwn(object, key) ? object[key] : undefined);

// Drops the noise of float arithmetic, as in 0.028589999999999997.
export const tidy = (number) => (Number.isInteger(number) ? number : Number(number.toPrecision(14)));

export function numberInWords(number) {
  const size = Math.abs(number);
  return size >= GROUPED_FROM && size < 1e21 ? GROUPED.format(tidy(number)) : String(tidy(number));
}

// One decimal place, or more near 0 and 1, where 0.0% or 100.0% would suggest certainty.
export function percent(probability) {
  const gap = 100 * Math.min(probability, 1 - probability);
  if (gap < LEAST_PERCENT) return probability < 0.5 ? `<${LEAST_PERCENT}%` : `>${100 - LEAST_PERCENT}%`;
  const decimals = gap < 1 ? 1 - Math.floor(Math.log10(gap)) : 1;
  return `${(100 * probability).toFixed(decimals)}%`;
}

// For a threshold or a tick, which is exact: 40%, and not 40.0%.
export const roundPercent = (probability) => `${Number((100 * probability).toPrecision(8))}%`;
export const thresholdInWords = (threshold) => roundPercent(Number(threshold.toPrecision(3)));

export const signed = (number, digits = 2) =>
  number.toLocaleString("en", { signDisplay: "exceptZero", minimumFractionDigits: digits, maximumFractionDigits: digits });

export const listing = (words) => new Intl.ListFormat("en-GB").format(words);

export const nameOf = (feature) => feature.label?.name ?? feature.name;

export const nameAndUnit = (feature) =>
  feature.spelling.unit ? `${nameOf(feature)} (${feature.spelling.unit})` : nameOf(feature);

export function valueInWords(feature, value) {
  if (typeof value === "boolean" && feature.spelling.no_and_yes) return feature.spelling.no_and_yes[Number(value)];
  if (typeof value === "number" && !feature.categories.length) return numberInWords(value);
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
  const value = fillIn(feature, answer)?.text ?? own(record, feature.name) ?? null;
  return value === null ? null : valueInWords(feature, value);
}
