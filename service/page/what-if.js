// How the probability moves as one feature varies: bars for categories, and steps for numbers.

import { probabilityRange } from "./axes.js";
import { drawBars } from "./bars.js";
import { drawCurve } from "./curve.js";
import { byId, direction, wrappable } from "./dom.js";
import { sweep } from "./sweep.js";
import { planTrials } from "./trials.js";
import { firstFew, listing, nameAndUnit, nameOf, percent, roundPercent, thresholdInWords, valueInWords, valueUsed } from "./words.js";

const HEIGHT = 220;

const withOthers = (text, { others }) => (others ? `${text}, with ${others}` : text);

function showBars(feature, results, now, { threshold }) {
  const ordered = feature.categories.length && !feature.ordered ? results.toSorted((a, b) => b.probability - a.probability) : results;
  const shown = probabilityRange(results.map((result) => result.probability), threshold);
  const rows = ordered.map((result) => {
    const value = valueInWords(feature, result.value);
    return {
      label: withOthers(value === now ? `${value} (now)` : value, result),
      from: shown.low,
      to: result.probability,
      figure: percent(result.probability, result.answer.threshold),
      kind: direction(result.probability - result.answer.threshold),
      isCurrent: value === now,
    };
  });
  const list = byId("what-if-bars");
  drawBars(list, rows, { ...shown, threshold });
  list.setAttribute("aria-label", `Probability by ${nameOf(feature)}`);
  const isInView = threshold >= shown.low && threshold <= shown.high;
  byId("what-if-caption").textContent =
    `${rows.length} values, on a scale from ${roundPercent(shown.low)} to ${roundPercent(shown.high)}. ` +
    `The threshold, ${thresholdInWords(threshold)}, is ${isInView ? "the dashed line" : "outside it"}.`;
}

// Merges adjacent trials with the same answer, so that each key press moves to a different probability.
function stepsOf(results, plan) {
  const steps = [];
  for (const result of results) {
    const step = steps.at(-1);
    const isSame = step?.first.probability === result.probability && step.first.others === result.others;
    if (isSame && !plan.isSampled) step.last = result;
    else steps.push({ first: result, last: result });
  }
  return steps.map(({ first, last }) => ({ ...first, to: last.to, text: plan.inWords(first, last) }));
}

// Where the feature is the amount that sets each record's threshold: the threshold at any value.
function movingThreshold({ cost }, feature) {
  return cost?.amount.name === feature.name ? (amount) => cost.false_alarm / (cost.false_alarm + Math.max(0, amount)) : null;
}

function showSteps(model, feature, steps, { axis, current }, answer) {
  const chart = byId("what-if-curve");
  const { valueAt, highlight } = drawCurve(chart, {
    points: steps.flatMap(({ from, to, probability }) => [[from, probability], [to, probability]]),
    marked: current === undefined ? null : [current, answer.probability],
    threshold: answer.threshold,
    thresholdAt: movingThreshold(model, feature),
    axis,
    height: HEIGHT,
  });
  const dot = current === undefined ? "" : " The dot is this record.";
  byId("what-if-caption").replaceChildren(...wrappable(`${nameAndUnit(feature)}${axis.isLog ? ", on a log scale" : ""}.${dot}`));
  chart.setAttribute("aria-label", `Probability by ${nameOf(feature)}`);
  chart.setAttribute("aria-valuemax", steps.length - 1);

  let selected;
  function select(index) {
    selected = Math.max(0, Math.min(steps.length - 1, index));
    const step = steps[selected];
    const readout = `${withOthers(step.text, step)}: ${percent(step.probability, step.answer.threshold)}`;
    highlight(step.from, step.to);
    byId("readout").textContent = readout;
    chart.setAttribute("aria-valuenow", selected);
    chart.setAttribute("aria-valuetext", readout);
  }
  const stepAt = (value) => steps.filter((step) => step.to < value).length;
  select(stepAt(current ?? axis.low));

  chart.onpointermove = chart.onpointerdown = (event) => select(stepAt(valueAt(event)));
  chart.onkeydown = (event) => {
    const moves = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1, PageDown: -10, PageUp: 10, Home: -Infinity, End: Infinity };
    if (!Object.hasOwn(moves, event.key) || event.altKey || event.metaKey) return;
    event.preventDefault();
    select(selected + moves[event.key]);
  };
}

function oneHotNote(model, feature) {
  const set = model.one_hot_sets.find(({ features }) => features.includes(feature.name));
  if (!set) return "";
  const rule = `${set.is_complete ? "exactly" : "at most"} one of ${listing(firstFew(set.features))}`;
  return `Every training row had ${rule}, so changing this alone may make a record unlike any of them.`;
}

// Resolves to a function that draws the result.
export async function whatIf(model, feature, record, answer, signal) {
  const plan = planTrials(feature, answer.values[feature.name]);
  const { results, note } = await sweep({ model, feature, record, answer, trials: plan.trials }, signal);
  return () => {
    byId("what-if-note").textContent = [note, plan.note, oneHotNote(model, feature)].filter(Boolean).join(" ");
    for (const id of ["what-if-curve", "readout"]) byId(id).toggleAttribute("hidden", !plan.axis);
    byId("what-if-bars").hidden = Boolean(plan.axis);
    if (plan.axis) showSteps(model, feature, stepsOf(results, plan), plan, answer);
    else showBars(feature, results, valueUsed(feature, record, answer), answer);
  };
}
