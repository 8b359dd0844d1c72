// What the service made of the typed values.

// The record with each number and date in its plain form, as in 12500.5 for "$12,500.50".
export function asRead(model, sent, answer) {
  const written = new Set(model.features.filter((feature) => !feature.categories.length).map(({ name }) => name));
  return Object.fromEntries(Object.entries(sent).map(([name, value]) => [name, written.has(name) ? answer.values[name] : value]));
}

// A note for each value that was typed but means "missing", such as "?", unless it has a warning.
export function gapNotes(model, sent, answer) {
  const isSilentGap = (name) =>
    Object.hasOwn(sent, name) && answer.values[name] === null && !answer.warnings.some(({ field }) => field === name);
  const names = model.features.map(({ name }) => name).filter(isSilentGap);
  return names.map((name) => ({ field: name, message: `“${sent[name]}” is read as not given` }));
}
