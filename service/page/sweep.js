// Scores one record with each trial value of a feature, and finds what else changes with it.

import { Refused, predict, requireModel } from "./api.js";
import { listing, nameOf, valueUsed } from "./words.js";

const MOST_AT_A_TIME = 1000;

// No "Master" is 60, so a passenger's title is left for the service to infer from each age.
const followerOf = (model, feature) => (model.kind === "passengers" && feature.name === "age" ? "title" : null);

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

// If a trial value contradicts another field, retries with that field blank, for the service to fill in.
// If the service refuses the value itself, skips it.
async function scoreWhatFits(trials, name, signal) {
  try {
    return await score(trials, signal);
  } catch (error) {
    if (!(error instanceof Refused)) throw error;
    const blamed = new Map(error.details.map(({ loc: [, index, field] }) => [index, field]));
    const mended = trials.flatMap((trial, index) => {
      if (!blamed.has(index)) return [trial];
      return blamed.get(index) === name ? [] : [{ ...trial, record: { ...trial.record, [blamed.get(index)]: null } }];
    });
    return score(mended, signal);
  }
}

// Resolves to a `note` on what else changes, and to `results`: the trials, each with its
// `probability` and, as `others`, the other values that went with it.
export async function sweep({ model, feature, record, answer, trials }, signal) {
  const follower = followerOf(model, feature);
  const base = follower ? { ...record, [follower]: null } : record;
  const planned = trials.map((trial) => ({ ...trial, record: { ...base, [feature.name]: trial.value } }));
  const size = batchSize(model, record);
  const scored = [];
  for (let start = 0; start < planned.length; start += size) {
    scored.push(...(await scoreWhatFits(planned.slice(start, start + size), feature.name, signal)));
  }
  for (const trial of scored) requireModel(model, trial.answer);

  const valueIn = (trial, other) => valueUsed(other, trial.record, trial.answer);
  const moves = (other) => scored.some((trial) => valueIn(trial, other) !== valueUsed(other, record, answer));
  const moving = model.features.filter((other) => other !== feature && moves(other));
  const notes = moving.map((other) => {
    const values = listing([...new Set(scored.map((trial) => valueIn(trial, other)))]);
    if (other.name === follower) return `${nameOf(other)} follows ${nameOf(feature)}, whatever the form says: ${values}.`;
    const cause = Object.hasOwn(record, other.name) ? "where it would contradict" : "since it is not given";
    return `${nameOf(other)} changes too, ${cause}: ${values}.`;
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
