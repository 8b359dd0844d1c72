// The record's form, made from the model's features. Its *texts* are a Map from name to text.

import { html, wrappable } from "./dom.js";
import { digitsOf, nameAndUnit, own, valueInWords } from "./words.js";

const LONGEST_MENU = 200;
const LONGEST_IN_HALF = 16; // characters; with a longer name or value, a phone shows one field a row
const KEYPAD_MARK = (0.5).toLocaleString().includes(",") ? "," : ".";
const SURELY_DECIMAL_COMMA = /^-?(0?,\d+|\d+,(\d\d?|\d{4,}))$/; // 7,25, and not 7,250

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
  // Plain text, since a browser's own number and date fields send a typing slip as "not given".
  // A phone's keypad has no minus sign, and only its own region's decimal mark.
  const hasMark = feature.type === "integer" || (feature.spelling.decimal ?? ".") === KEYPAD_MARK;
  const inputmode = feature.dates || feature.seen_minimum < 0 || !hasMark ? "text" : "decimal";
  return [html("input", { ...attributes, inputmode, autocomplete: "off", placeholder: "not given" })];
}

// The service reads what was typed. A number loses its quotes only where that cannot change its meaning.
function toSend(feature, text) {
  if (feature.categories.length) return feature.categories.find((value) => String(value) === text) ?? text;
  if (!isNumber(feature) || feature.spelling.decimal === ",") return text;
  // A keypad may have only a comma, whatever the browser's language.
  if (SURELY_DECIMAL_COMMA.test(text)) return Number(text.replace(",", "."));
  const number = Number(text);
  return Number.isFinite(number) && String(number) === text ? number : text;
}

function textOf(feature, value) {
  return isNumber(feature) && typeof value === "number" ? digitsOf(feature, value) : String(value ?? "");
}

// Puts `text` in a field, and returns whether the field can hold it. Only a menu cannot.
function write({ input }, text) {
  input.value = text;
  return input.selectedIndex !== -1;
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
  const words = features.flatMap((feature) => [nameAndUnit(feature), feature.dates?.latest ?? "", ...feature.categories.map(String)]);
  form.classList.toggle("long-words", words.some((word) => word.length > LONGEST_IN_HALF));

  let edited = null;
  let borrowed = []; // the fields that hold an example's value, since a link or an earlier model had none
  let lenders = []; // the examples that those fields have yet to try
  for (const field of fields) {
    field.input.oninput = () => {
      [edited, borrowed] = [field, []];
    };
  }

  const fieldNamed = (name) => fields.find(({ feature }) => feature.name === name);
  const textsOf = (record) => new Map(features.map((feature) => [feature.name, textOf(feature, own(record, feature.name))]));

  function borrowFromNextExample() {
    const example = textsOf(lenders.shift()?.record);
    for (const field of borrowed) write(field, example.get(field.feature.name));
    for (const members of model.one_hot_sets.map((set) => set.features.map(fieldNamed))) {
      if (!members.some((field) => !borrowed.includes(field) && ["1", "true"].includes(field.input.value))) continue;
      for (const field of members) if (borrowed.includes(field)) write(field, String(field.feature.categories[0] ?? 0));
    }
  }

  return {
    textsOf,
    texts: () => new Map(fields.map(({ feature, input }) => [feature.name, input.value.trim()])),
    // A field whose text is absent, or is not in its menu, gets an example's value.
    // Returns the names whose text was `dropped`, and those that `texts` lacked, as `added`.
    fill(texts) {
      const dropped = [...texts.keys()].filter((name) => texts.get(name) && !fieldNamed(name));
      const added = [];
      [edited, borrowed, lenders] = [null, [], [...model.examples]];
      for (const field of fields) {
        const { name } = field.feature;
        if (texts.has(name) && write(field, texts.get(name))) continue;
        (texts.has(name) ? dropped : added).push(name);
        borrowed.push(field);
      }
      borrowFromNextExample();
      return { dropped, added };
    },
    record() {
      const given = fields.filter(({ input }) => input.value.trim());
      return Object.fromEntries(given.map(({ feature, input }) => [feature.name, toSend(feature, input.value.trim())]));
    },
    focused: () => fields.find(({ input }) => input === document.activeElement)?.feature.name,
    focus: (name) => fieldNamed(name)?.input.focus(),
    // Tries to settle a contradiction at a field, and returns whether anything changed. A value that
    // was not just chosen is cleared, for the service to fill in. Else the borrowed values change.
    giveWay(name) {
      const field = fieldNamed(name);
      const mayGo = borrowed.includes(field) || (edited && field !== edited);
      if (mayGo && field?.input.value && !field.feature.required) field.input.value = "";
      else if (borrowed.length && lenders.length) borrowFromNextExample();
      else return false;
      return true;
    },
    // Shows each {field, message} beside its field, and returns the `marked` features and the `other` notes.
    annotate(kind, notes) {
      const [shown, marked] = [new Set(), []];
      for (const { feature, input, message } of fields) {
        // The service's errors truncate a field's name to 40 characters.
        const its = notes.filter(({ field }) => field === feature.name || field === `${feature.name.slice(0, 40)}...`);
        its.forEach((note) => shown.add(note));
        if (its.length) marked.push(feature);
        message.className = kind;
        message.textContent = its.map((note) => note.message).join("; ");
        input.setAttribute("aria-invalid", kind === "error" && its.length > 0);
      }
      return { marked, other: notes.filter((note) => !shown.has(note)) };
    },
  };
}
