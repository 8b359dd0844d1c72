// The record's form, made from the model's features. Its *texts* are a Map from name to text.

import { html, wrappable } from "./dom.js";
import { nameAndUnit, own, tidy, valueInWords } from "./words.js";

const LONGEST_MENU = 200;
const LONGEST_IN_HALF = 16; // characters; with a longer name or value, a phone shows one field a row
const DATE_INPUTS = { date: "date", "date and time": "datetime-local", time: "time" };

const isNumber = (feature) => ["number", "integer"].includes(feature.type);

function control(feature, id) {
  const attributes = { id, "aria-describedby": `${id}-message` };
  const options = feature.categories.map((value) => html("option", { value }, valueInWords(feature, value)));
  if (options.length > LONGEST_MENU) {
    return [html("input", { ...attributes, list: `${id}-list` }), html("datalist", { id: `${id}-list` }, ...options)];
  }
  if (options.length) {
    const blank = feature.required ? [] : [html("option", { value: "" }, "(not given)")];
    return [html("select", attributes, ...blank, ...options)];
  }
  if (feature.type === "text") return [html("textarea", { ...attributes, rows: 3, placeholder: "not given" })];
  if (feature.dates) return [html("input", { ...attributes, type: DATE_INPUTS[feature.dates.kind], step: 1 })];
  // Text, not type="number", which would send a typing slip as "not given".
  const inputmode = feature.seen_minimum < 0 ? "text" : "decimal";
  return [html("input", { ...attributes, inputmode, autocomplete: "off", placeholder: "not given" })];
}

function read(feature, text) {
  if (feature.categories.length) return feature.categories.find((value) => String(value) === text) ?? text;
  const isPlainNumber = isNumber(feature) && /^-?\d*\.?\d+(e[-+]?\d+)?$/.test(text) && Number.isFinite(Number(text));
  return isPlainNumber ? Number(text) : text; // any other text is sent as it is, for the service to validate
}

// Puts `text` in a field, and returns whether the field can hold it.
function write({ feature, input }, text) {
  input.value = text;
  if (!text) return !feature.required;
  if (isNumber(feature)) return /\d/.test(text);
  return input.value !== ""; // a menu or a date input drops what it cannot hold
}

export function buildForm(form, model) {
  const others = [model.time, model.cost?.amount].filter((each) => each && !model.features.some(({ name }) => name === each.name));
  const features = [...model.features, ...others];
  const fields = features.map((feature, index) => {
    const id = `field-${index}`;
    const [input, ...extras] = control(feature, id);
    const label = html("label", { for: id }, ...wrappable(nameAndUnit(feature)));
    const message = html("p", { id: `${id}-message`, "aria-live": "polite" });
    return { feature, input, message, box: html("div", {}, label, input, ...extras, message) };
  });
  form.replaceChildren(...fields.map((field) => field.box));
  const words = features.flatMap((feature) => [nameAndUnit(feature), ...feature.categories.map(String)]);
  form.classList.toggle("long-words", words.some((word) => word.length > LONGEST_IN_HALF));
  let edited = null;
  for (const { input } of fields) input.oninput = () => (edited = input);

  const fieldNamed = (name) => fields.find(({ feature }) => feature.name === name);

  function textsOf(record) {
    const textOf = (value) => String(typeof value === "number" ? tidy(value) : (value ?? ""));
    return new Map(features.map(({ name }) => [name, textOf(own(record, name))]));
  }

  return {
    textsOf,
    texts: () => new Map(fields.map(({ feature, input }) => [feature.name, input.value.trim()])),
    // A field whose text is absent or invalid gets the first example's value.
    // Returns the names whose text was `dropped`, and those that `texts` lacked, as `added`.
    fill(texts) {
      const example = textsOf(model.examples[0]?.record);
      const dropped = [...texts.keys()].filter((name) => texts.get(name) && !fieldNamed(name));
      const added = [];
      for (const field of fields) {
        const { name } = field.feature;
        if (texts.has(name) && write(field, texts.get(name))) continue;
        (texts.has(name) ? dropped : added).push(name);
        write(field, example.get(name));
      }
      edited = null;
      return { dropped, added };
    },
    record() {
      const given = fields.filter(({ input }) => input.value.trim());
      return Object.fromEntries(given.map(({ feature, input }) => [feature.name, read(feature, input.value.trim())]));
    },
    focused: () => fields.find(({ input }) => input === document.activeElement)?.feature.name,
    focus: (name) => fieldNamed(name)?.input.focus(),
    // Clears a field that contradicts the one just edited, so that the service fills it in.
    giveWay(name) {
      const field = fieldNamed(name);
      if (!edited || !field?.input.value || field.feature.required || field.input === edited) return false;
      field.input.value = "";
      return true;
    },
    // Shows each {field, message} beside its field, and returns the notes that match no field.
    annotate(kind, notes) {
      const shown = new Set();
      for (const { feature, input, message } of fields) {
        // The service's errors truncate a field's name to 40 characters.
        const its = notes.filter(({ field }) => field === feature.name || field === `${feature.name.slice(0, 40)}...`);
        its.forEach((note) => shown.add(note));
        message.className = kind;
        message.textContent = its.map((note) => note.message).join("; ");
        input.setAttribute("aria-invalid", kind === "error" && its.length > 0);
      }
      return notes.filter((note) => !shown.has(note));
    },
  };
}
