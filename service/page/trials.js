// Which values of a feature the what-if tries. Each trial has the `value` to send.
//
// With an `axis`, the trials form a curve, and each covers `from` to `to`. Without one, they are bars.
// `inWords(first, last)` names the values that a run of trials covers.

import { DAY, dateAxis, isoOf, monthOf, numberAxis, range, startOfMonth } from "./axes.js";
import { amountInWords, tickInWords, tidy } from "./words.js";

const DIGITS = 8; // significant digits shown for an interval's ends, as in a path: enough for a longitude
const MOST_DATES = 800;
const MINUTES_APART = 5;

// LightGBM stores a split at 0 as about ±1e-35, and other split points with floating-point noise.
const plain = (point) => (Math.abs(point) < 1e-30 ? 0 : tidy(point));

// Training's range, widened to hold the record's own value.
function span(feature, current) {
  const points = feature.splitPoints.map(plain);
  // A model that was imported without a sample may know no range.
  const margin = (points.at(-1) - points[0]) / 10 || 1;
  const low = feature.seen_minimum ?? (points[0] ?? 0) - margin;
  const high = feature.seen_maximum ?? (points.at(-1) ?? 0) + margin;
  return [Math.min(low, current ?? low), Math.max(high, current ?? high)];
}

// The answer cannot change between two split points, so one trial in each interval is exact.
function intervals(feature, low, high) {
  // The recipes in a mixture may make the same split with different noise.
  const isNew = (point, index, all) => !index || tidy(point) !== tidy(all[index - 1]);
  const points = feature.splitPoints.filter((point) => point >= low && point < high).filter(isNew);
  return [...points, high].map((to, index) => {
    const from = index ? points[index - 1] : low;
    const middle = from / 2 + to / 2;
    // A split point belongs to the interval below it, but its rounded form may fall in the one above.
    return {
      from,
      to,
      value: middle > from ? middle : to,
      holdsFrom: index === 0 || plain(from) > from,
      holdsTo: to === high || plain(to) <= to,
    };
  });
}

const firstWhole = ({ from, holdsFrom }) => (holdsFrom ? Math.ceil(plain(from)) : Math.floor(plain(from)) + 1);
const lastWhole = ({ to, holdsTo }) => (holdsTo ? Math.floor(plain(to)) : Math.ceil(plain(to)) - 1);
const holdsWhole = (interval) => firstWhole(interval) <= lastWhole(interval);

// Trees split midway between two values, so a column of whole numbers splits only at halves, and beside 0.
function looksWhole(feature, all, low, high) {
  const isHalf = (point) => Number.isInteger(2 * plain(point));
  const hasWholeEnds = Number.isInteger(low) && Number.isInteger(high);
  const isBesideZero = ({ from, to }) => !plain(from) || !plain(to);
  return hasWholeEnds && feature.splitPoints.every(isHalf) && all.every((each) => holdsWhole(each) || isBesideZero(each));
}

const intervalInWords = (feature) => (first, last) => {
  const ends = [plain(first.from), plain(last.to)];
  const short = [first.from, last.to].map((end) => plain(end) && Number(end.toPrecision(DIGITS)));
  const [from, to] = (short[0] === short[1] ? ends : short).map((end) => amountInWords(feature, end));
  if (from === to) return `At ${from}`;
  return `${first.holdsFrom ? "From" : "Over"} ${from} ${last.holdsTo ? "up to" : "and under"} ${to}`;
};

const wholesInWords = (feature) => (first, last) => {
  const [from, to] = [first.value, last.greatest].map((end) => amountInWords(feature, end));
  return from === to ? `At ${from}` : `From ${from} to ${to}`;
};

function numberTrials(feature, current) {
  const [low, high] = span(feature, current);
  const all = intervals(feature, low, high);
  const whole = feature.type === "integer" || looksWhole(feature, all, low, high);
  if (whole && high - low <= 1) return { trials: range(low, high).map((value) => ({ value })) };
  const axis = numberAxis(low, high, { whole, splitPoints: feature.splitPoints, label: (tick) => tickInWords(feature, tick) });
  if (!whole) return { axis, current, trials: all, inWords: intervalInWords(feature) };
  const trials = all.filter(holdsWhole).map((interval) => {
    const [value, greatest] = [firstWhole(interval), lastWhole(interval)];
    return { value, greatest, from: Math.max(low, value - 0.5), to: Math.min(high, greatest + 0.5) };
  });
  return { axis, current, trials, inWords: wholesInWords(feature) };
}

function secondsOf(text, kind) {
  const moment = kind === "time" ? `1970-01-01T${text}` : kind === "date" ? `${text}T00:00` : text;
  return Date.parse(`${moment}Z`) / 1000;
}

// The trees also split on a date's month, weekday and hour, and those split points are not known here.
// So dates are sampled at regular steps, and the readout names the exact date that was tried.
function dateTrials({ dates: { kind, earliest, latest } }, text) {
  const known = [text, earliest, latest].map((each) => secondsOf(each, kind)).filter(Number.isFinite);
  const start = known[0] ?? 0;
  const [low, high] = kind === "time" ? [0, DAY - 1] : [Math.min(start, ...known), Math.max(start, ...known)];
  const days = (high - low) / DAY;
  const weeks = Math.ceil(days / 7 / MOST_DATES);
  let [step, note] = [DAY, "Each day is tried."];
  if (kind === "time") [step, note] = [60 * MINUTES_APART, `A time is tried every ${MINUTES_APART} minutes.`];
  else if (days > MOST_DATES) [step, note] = [7 * DAY * weeks, `A date is tried every ${7 * weeks} days, on the same weekday.`];

  const part = { date: [0, 10], "date and time": [0, 19], time: [11, 19] }[kind];
  const trials = range(Math.ceil((low - start) / step), Math.floor((high - start) / step)).map((count) => {
    const seconds = start + count * step;
    const value = isoOf(seconds).slice(...part);
    return { value, from: Math.max(low, seconds - step / 2), to: Math.min(high, seconds + step / 2) };
  });
  const current = Number.isFinite(secondsOf(text, kind)) ? start : undefined;
  const inWords = ({ value }) => `At ${value.replace("T", " ")}`;
  return { axis: dateAxis(low, high, kind), current, trials, inWords, note, isSampled: true };
}

// Training's dates stood for whole months, quarters or years, so no day in between is tried.
function monthTrials({ dates: { kind, earliest, latest, monthly } }, text) {
  const [first, last, own] = [earliest, latest, text].map((each) => secondsOf(each, kind));
  const current = Number.isFinite(own) ? own : undefined;
  const [low, high] = [Math.min(first, current ?? first), Math.max(last, current ?? last)];
  const step = monthly.step * Math.ceil((monthOf(high) - monthOf(low) + 1) / monthly.step / MOST_DATES);
  const counts = range(Math.ceil((monthOf(low) - monthOf(first)) / step), Math.floor((monthOf(high) - monthOf(first)) / step));
  const days = counts.map((count) => {
    const month = monthOf(first) + count * step;
    return Math.min(startOfMonth(month) + (monthly.day - 1) * DAY, startOfMonth(month + 1) - DAY);
  });
  const [start, end] = [Math.min(low, days[0]), Math.max(high, days.at(-1))];
  const trials = days.map((day, index) => ({
    value: isoOf(day).slice(0, 10),
    from: index ? (days[index - 1] + day) / 2 : start,
    to: index < days.length - 1 ? (day + days[index + 1]) / 2 : end,
  }));
  const note = step === 1 ? "Each month is tried." : `A date is tried every ${step} months.`;
  return { axis: dateAxis(start, end, kind), current, trials, inWords: ({ value }) => `At ${value}`, note, isSampled: true };
}

// `value` is the record's own as the service read it, or what was filled in for it. It may be null.
export function planTrials(feature, value) {
  if (feature.categories.length) return { trials: feature.categories.map((each) => ({ value: each })) };
  if (feature.dates?.monthly) return monthTrials(feature, value);
  if (feature.dates) return dateTrials(feature, value);
  return numberTrials(feature, value ?? undefined);
}
