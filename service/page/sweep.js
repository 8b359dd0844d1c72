// Scores one record with each trial value of a feature, and finds what else changes with it.

import { Refused, predict, requireModel } from "./api.js";
import { fillIn, listing, nameOf, valueUsed } from "./words.js";

const MOST_AT_A_TIME = 1000;

function meets({ follower, values, leader, category, below, at_least: atLeast }, record) {
  if (!values.includes(record[follower])) return false;
  if (category !== null) return record[leader] === category;
  const number = record[leader] ?? NaN;
  return below === null ? number >= atLeast : number < below;
}

// The records to try, by the model's `conflicts`, as the service finds its `changes`. A follower
// that conflicts with a trial value is left blank, for the service to infer. A trial value that
// itself conflicts with its leader is left out, unless it is the record's own.
function plan({ model, feature: { name }, record, answer, trials }) {
  return trials.flatMap((trial) => {
    const met = model.conflicts.filter((each) => meets(each, { ...answer.values, [name]: trial.value }));
    if (trial.value !== answer.values[name] && met.some(({ follower }) => follower === name)) return [];
    const blanks = met.filter(({ leader }) => leader === name).map(({ follower }) => [follower, null]);
    return [{ ...trial, record: { ...record, ...Object.fromEntries(blanks), [name]: trial.value } }];
  });
}

function batchSize({ limits }, record) {
  // Twice the record's size leaves room for a longer value in it.
  const fitting = Math.floor(limits.max_body_bytes / (2 * new Blob([JSON.stringify(record)]).size));
  return Math.max(1, Math.min(MOST_AT_A_TIME, limits.max_records, fitting));
}

async function score(trials, signal) {
  if (!trials.length) return [];
  const answers = await predict(trials.map((trial) => trial.record), ["none"], signal);
  return trials.map((trial, index) => ({ ...trial, answer: answers[index] }));
}

// Skips the trials that the service refuses.
async function scoreWhatFits(trials, signal) {
  try {
    return await score(trials, signal);
  } catch (error) {
    if (!(error instanceof Refused)) throw error;
    const refused = new Set(error.details.map(({ loc: [, index] }) => index));
    return score(trials.filter((_, index) => !refused.has(index)), signal);
  }
}

// Resolves to a `note` on what else changes, and to `results`: the trials, each with its
// `probability` and, as `others`, the other values that went with it.
export async function sweep({ model, feature, record, answer, trials }, signal) {
  const planned = plan({ model, feature, record, answer, trials });
  const size = batchSize(model, record);
  const scored = [];
  for (let start = 0; start < planned.length; start += size) {
    scored.push(...(await scoreWhatFits(planned.slice(start, start + size), signal)));
  }
  for (const trial of scored) requireModel(model, trial.answer);

  const valueIn = (trial, other) => valueUsed(other, trial.record, trial.answer);
  const moves = (other) => scored.some((trial) => valueIn(trial, other) !== valueUsed(other, record, answer));
  const moving = model.features.filter((other) => other !== feature && moves(other));
  const notes = moving.map((other) => {
    const values = listing([...new Set(scored.map((trial) => valueIn(trial, other)))]);
    if (fillIn(other, answer)) return `${nameOf(other)} changes too, since it is not given: ${values}.`;
    return `${nameOf(other)} follows ${nameOf(feature)} where ${valueUsed(other, record, answer)} would contradict it: ${values}.`;
  });
  notes.push(moving.length ? "The rest stays as in the form." : "Everything else stays as in the form.");
  if (scored.length < trials.length) notes.push("Values that contradict it are left out.");

  const results = scored.map((trial) => ({
    ...trial,
    probability: trial.answer.probability,
    others: moving.map((other) => `${nameOf(other)} ${valueIn(trial, other)}`).join(", "),
  }));
  return { results, note: notes.join(" ") };
}
