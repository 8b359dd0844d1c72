// The record's form, made from the model's features.

import { html } from "./dom.js";

const LONGEST_MENU = 200;

function control(feature, id) {
  const attributes = { id, "aria-describedby": `${id}-message` };
  const options = feature.categories.map((value) => html("option", { value }, String(value)));
  if (options.length > LONGEST_MENU) {
    return [html("input", { ...attributes, list: `${id}-list` }), html("datalist", { id: `${id}-list` }, ...options)];
  }
  if (options.length) {
    const blank = feature.required ? [] : [html("option", { value: "" }, "(not given)")];
    return [html("select", attributes, ...blank, ...options)];
  }
  if (feature.dates) {
    const type = { date: "date", "date and time": "datetime-local", time: "time" }[feature.dates.kind];
    return [html("input", { ...attributes, type, step: 1 })];
  }
  // Text, not type="number", which would send a typing slip as "not given".
  const inputmode = feature.seen_minimum < 0 ? "text" : "decimal";
  return [html("input", { ...attributes, inputmode, autocomplete: "off", placeholder: "not given" })];
}

function read(feature, text) {
  if (feature.categories.length) return feature.categories.find((value) => String(value) === text) ?? text;
  return /^-?\d*\.?\d+$/.test(text) && Number.isFinite(Number(text)) ? Number(text) : text; // the service judges the rest
}

const labelOf = ({ name, spelling }) => (spelling.unit ? `${name} (${spelling.unit})` : name);

export function buildForm(form, features) {
  const fields = features.map((feature, index) => {
    const id = `field-${index}`;
    const [input, ...extras] = control(feature, id);
    const message = html("p", { id: `${id}-message`, "aria-live": "polite" });
    const box = html("div", {}, html("label", { for: id }, labelOf(feature)), input, ...extras, message);
    return { feature, input, message, box };
  });
  form.replaceChildren(...fields.map((field) => field.box));
  let edited = null;
  for (const { input } of fields) input.oninput = () => (edited = input);

  return {
    fill(record) {
      for (const { feature, input } of fields) input.value = record[feature.name] ?? "";
    },
    // Empties a field that another one's edit has contradicted, so that the service fills it in.
    giveWay(name) {
      const field = fields.find(({ feature }) => feature.name === name && !feature.required);
      if (!field?.input.value || field.input === edited) return false;
      field.input.value = "";
      return true;
    },
    record() {
      const given = fields.filter(({ input }) => input.value.trim());
      return Object.fromEntries(given.map(({ feature, input }) => [feature.name, read(feature, input.value.trim())]));
    },
    // Shows each {field, message} beside its field, and returns those that have none.
    annotate(kind, notes) {
      const shown = new Set();
      for (const { feature, input, message } of fields) {
        // An error cuts a long name short.
        const own = notes.filter(({ field }) => field === feature.name || field === `${feature.name.slice(0, 40)}...`);
        own.forEach((note) => shown.add(note));
        message.className = kind;
        message.textContent = own.map((note) => note.message).join("; ");
        input.setAttribute("aria-invalid", kind === "error" && own.length > 0);
      }
      return notes.filter((note) => !shown.has(note));
    },
  };
}
