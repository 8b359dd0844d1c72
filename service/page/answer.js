// Shows one answer: the verdict, its reasons and changes, and each feature's contribution.

import { drawBars } from "./bars.js";
import { byId, direction, html, listItems } from "./dom.js";
import { amountInWords, fillIn, listing, nameOf, percent, signed, thresholdInWords, valueUsed } from "./words.js";

const FEATURES_SHOWN = 10;

export const sigmoid = (logOdds) => 1 / (1 + Math.exp(-logOdds));

export function strongestFirst(features, answer) {
  const strength = (feature) => Math.abs(answer.feature_contributions[feature.name]);
  return features.toSorted((a, b) => strength(b) - strength(a));
}

function thresholdNote({ beta, threshold, positive, cost }) {
  const meaning = `the least probability that predicts “${positive}”`;
  if (cost) {
    const [name, falseAlarm] = [nameOf(cost.amount), amountInWords(cost.amount, cost.false_alarm)];
    return (
      `The threshold is ${meaning}, and each record has its own. A missed “${positive}” costs its ${name} ` +
      `and a false alarm costs ${falseAlarm}, so the threshold is ${falseAlarm} / (${falseAlarm} + ${name}).`
    );
  }
  const origin =
    Math.abs(threshold - 1 / (1 + beta)) < 1e-9 && beta !== 1
      ? `It is not 50% because a missed “${positive}” is taken to cost ${beta} times as much as a false alarm.`
      : "It was set when the model was made.";
  return `The threshold, ${thresholdInWords(threshold)}, is ${meaning}. ${origin}`;
}

export function showModel(model) {
  const { name, id, trees, kind, target, positive, features, cost } = model;
  document.title = `${name} · Lifebelt`;
  const size = trees === 1 ? "1 tree" : `${trees} trees`;
  byId("about").replaceChildren(html("strong", {}, name), ` · model ${id} · ${size}`);
  byId("question").textContent =
    kind === "table" ? `Probability that ${target} is ${positive}` : `Probability of “${positive}”`;
  byId("threshold-note").textContent = thresholdNote(model);
  const against = model.favourable === positive ? model.negative : positive;
  byId("coded").hidden = !model.reason_codes.length;
  byId("coded-note").textContent = `What pushes towards “${against}”, whatever the prediction. Features that share a code are summed.`;
  const untried = features.filter((feature) => feature.type === "text");
  if (cost && !features.some((feature) => feature.name === cost.amount.name)) untried.push(cost.amount);
  byId("untried").textContent = untried.length ? `No change to ${listing(untried.map(nameOf))} is tried here.` : "";
}

export function showVerdict({ cost }, { probability, threshold, prediction }) {
  const side = direction(probability - threshold);
  const limit = `${thresholdInWords(threshold, probability)}${cost ? ` for this ${nameOf(cost.amount)}` : ""}`;
  byId("probability").value = percent(probability, threshold);
  byId("decision").replaceChildren(
    "Predicts ",
    html("strong", { class: side }, prediction),
    `: ${side === "up" ? "at or above" : "below"} the threshold of ${limit}.`,
  );
  byId("meter-fill").className = side;
  byId("meter-fill").style.width = `${100 * probability}%`;
  byId("meter-threshold").style.left = `${100 * threshold}%`;
}

// With a cost rule, the amount moves the threshold, which no feature's push shows.
function withAmount(reasons, { cost, threshold: usual, positive, negative }, { probability, threshold }) {
  const name = nameOf(cost.amount);
  const median = `the median ${name}, ${amountInWords(cost.amount, cost.median)}`;
  const [itsOwn, typical] = [threshold, usual].map((each) => thresholdInWords(each, probability));
  if (threshold === usual) return [...reasons, { text: `The threshold, ${itsOwn}, is that of ${median}.` }];
  const moved = `${threshold < usual ? "lowers" : "raises"} the threshold to ${itsOwn}, from ${typical} at ${median}.`;
  if (probability >= threshold === probability >= usual) return [...reasons, { text: `This ${name} ${moved}` }];
  const otherwise = `At ${typical}, the same probability would predict “${probability >= usual ? positive : negative}”.`;
  return [{ text: `This ${name} decided the prediction. It ${moved} ${otherwise}` }, ...reasons];
}

export function showSentences(model, answer) {
  const changes = strongestFirst(model.features, answer).flatMap(({ name }) => answer.changes.filter((each) => each.feature === name));
  const show = (id, items, none) =>
    byId(id).replaceChildren(...listItems(items.length ? items.map((item) => item.text) : [none]));
  const reasons = model.cost ? withAmount(answer.reasons, model, answer) : answer.reasons;
  show("reasons", reasons, "No feature pushes this way: an average record gets the same prediction.");
  const codes = (answer.reason_codes ?? []).map(({ code, text, contribution }) => ({ text: `${code}: ${text} (${signed(contribution)})` }));
  show("reason-codes", codes, "None.");
  show("changes", changes, `No single ${byId("untried").textContent ? "change that was tried" : "feature"} can flip it, within the range seen in training.`);
}

function featureInWords(feature, record, answer) {
  const [value, filled] = [valueUsed(feature, record, answer), fillIn(feature, answer)];
  if (value === null) return `${nameOf(feature)} (not given)`;
  return `${nameOf(feature)}: ${value}${filled ? ` (${filled.how})` : ""}`;
}

export function showWaterfall(features, record, answer) {
  const steps = strongestFirst(features, answer).map((feature) => ({
    label: featureInWords(feature, record, answer),
    size: answer.feature_contributions[feature.name],
  }));
  const toggle = byId("all-features");
  const showsAll = toggle.getAttribute("aria-expanded") === "true";
  toggle.hidden = steps.length <= FEATURES_SHOWN;
  toggle.textContent = showsAll ? "Show only the strongest" : `Show all ${steps.length} features`;
  toggle.onclick = () => {
    toggle.setAttribute("aria-expanded", !showsAll);
    showWaterfall(features, record, answer);
  };
  if (!toggle.hidden && !showsAll) {
    const rest = steps.splice(FEATURES_SHOWN - 1);
    steps.push({ label: `${rest.length} others`, size: rest.reduce((sum, { size }) => sum + size, 0) });
  }

  let total = answer.expected_log_odds;
  const rows = [{ label: "Average record", from: total, to: total, figure: percent(sigmoid(total)) }];
  for (const { label, size } of steps) {
    rows.push({ label, from: total, to: total + size, figure: signed(size), kind: direction(size) });
    total += size;
  }
  rows.push({ label: "This record", from: total, to: total, figure: percent(answer.probability, answer.threshold) });
  const ends = rows.map((row) => row.to);
  drawBars(byId("waterfall"), rows, { low: Math.min(...ends), high: Math.max(...ends) });
}
