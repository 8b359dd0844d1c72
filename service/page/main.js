// Wires the page together: each change to the form asks the service again.

import { showModel, showSentences, showVerdict, showWaterfall, strongestFirst } from "./answer.js";
import { Outage, Refused, curlCommand, describeModel, hasKey, predict, requireModel, useKey } from "./api.js";
import { keepTrying } from "./attempts.js";
import { byId, html } from "./dom.js";
import { buildForm } from "./form.js";
import { KeyNeeded } from "./key.js";
import { linkToDocs, readLink, writeLink } from "./link.js";
import { asRead, gapNotes } from "./reading.js";
import { markCurrent, markPending, showNotice, showTrouble, showView, withhold } from "./status.js";
import { showTrees } from "./trees.js";
import { whatIf } from "./what-if.js";
import { LIST, firstFew, listing, nameOf } from "./words.js";

const EXPLANATIONS = ["features", "paths", "reasons", "changes", "values"];
const OWN_RECORD = 0; // its place in the menu, before the examples

let model = null;
let form = null;
let isMenuSorted = false;
const drawings = new Map(); // kept, to draw again when the window's size changes

function draw(name, drawing) {
  drawings.set(name, drawing);
  drawing();
}

function misfitsInWords({ dropped, added }) {
  const some = (names) => listing(firstFew(names));
  const sentences = [];
  if (dropped.length) sentences.push(`Not kept, as they do not fit this model: ${some(dropped)}.`);
  if (added.length) sentences.push(`Taken from an example, unless they contradict the rest: ${some(added)}.`);
  return sentences.join(" ");
}

function fillFromLink() {
  const texts = readLink();
  const misfits = misfitsInWords(form.fill(texts ?? new Map()));
  showNotice(texts && misfits ? `The link does not hold a whole record for this model. ${misfits}` : "");
  byId("example").selectedIndex = texts ? OWN_RECORD : OWN_RECORD + 1;
  linkToDocs();
}

// Fetches the model, and returns whether it differs from the one shown.
async function loadModel(signal) {
  const latest = await describeModel(signal);
  showView("record");
  if (latest.id === model?.id) return false;
  const [typed, focused] = [form?.texts(), form?.focused()];
  model = latest;
  form = buildForm(byId("fields"), model);
  isMenuSorted = false;
  showModel(model);
  const examples = model.examples.map((example) => html("option", {}, example.label));
  byId("example").replaceChildren(html("option", { disabled: "" }, "(your own record)"), ...examples);
  if (typed) {
    const misfits = misfitsInWords(form.fill(typed));
    showNotice(`The model was replaced by ${model.id}. ${misfits ? `The values that fit were kept. ${misfits}` : "Your values were kept."}`);
    byId("example").selectedIndex = OWN_RECORD;
    form.focus(focused);
    writeLink(form.texts());
  } else {
    fillFromLink();
  }
  return true;
}

// Called once per model, so that the menu does not reorder while someone types.
function sortMenu(answer) {
  const menu = byId("varied");
  const chosen = menu.value;
  const features = strongestFirst(model.features, answer).filter((feature) => feature.type !== "text");
  byId("what-if").hidden = !features.length;
  menu.replaceChildren(...features.map((feature) => html("option", { value: feature.name }, nameOf(feature))));
  menu.selectedIndex = Math.max(0, features.findIndex((feature) => feature.name === chosen));
  isMenuSorted = true;
}

// A long form may hide the field at fault, so its name leads to it.
function showRefusal({ details }) {
  const { marked, other } = form.annotate("error", details.map(({ loc, msg }) => ({ field: loc[1], message: msg })));
  showTrouble(other.map((error) => error.message).join("; "));
  const parts = LIST.formatToParts(marked.length ? firstFew(marked.map(nameOf)) : ["the record"]).map(({ value }) => {
    const feature = marked.find((each) => nameOf(each) === value);
    if (!feature) return value;
    const button = html("button", { type: "button", class: "link" }, value);
    button.onclick = () => form.focus(feature.name);
    return button;
  });
  withhold("No answer until you correct ", ...parts, ".");
}

async function ask(signal) {
  markPending();
  if (byId("workspace").hidden) await loadModel(signal);
  const sent = form.record();
  byId("curl").textContent = curlCommand(sent);
  byId("copy").textContent = "Copy";

  let answer;
  try {
    answer = await predict(sent, EXPLANATIONS, signal);
  } catch (error) {
    if (!(error instanceof Refused)) throw error;
    // An error does not name the model, which may have changed since the form was built.
    if (await loadModel(signal)) return ask(signal);
    if (!error.details.some(({ type, loc }) => type === "contradiction" && form.giveWay(loc[1]))) return showRefusal(error);
    writeLink(form.texts());
    return ask(signal);
  }
  if (answer.model !== model.id && (await loadModel(signal))) return ask(signal);
  requireModel(model, answer);

  showTrouble("");
  form.annotate("warning", [...answer.warnings, ...gapNotes(model, sent, answer)]);
  const record = asRead(model, sent, answer);
  showVerdict(model, answer);
  showSentences(model, answer);
  showWaterfall(model.features, record, answer);
  const shown = model;
  draw("trees", () => showTrees(shown, answer));
  markCurrent(...document.querySelectorAll(".result:not(#what-if)"));

  if (!isMenuSorted) sortMenu(answer);
  const varied = model.features.find((feature) => feature.name === byId("varied").value);
  if (!varied) return;
  draw("what-if", await whatIf(model, varied, record, answer, signal));
  markCurrent(byId("what-if"));
}

function showFailure(error) {
  withhold("No answer for this record yet.");
  if (error instanceof KeyNeeded) {
    showView("key");
    showTrouble(hasKey() ? "That key was refused." : "");
    byId("key").focus();
  } else if (error instanceof Outage) {
    showTrouble(`A request failed: ${error.message}. The page keeps trying.`);
  } else {
    showTrouble(`The page failed: ${error.message}`);
    reportError(error);
  }
}

const update = keepTrying(ask, { onSlow: () => withhold("Waiting for the service…"), onError: showFailure });

byId("fields").oninput = () => {
  byId("example").selectedIndex = OWN_RECORD;
  writeLink(form.texts());
  update();
};
byId("fields").onsubmit = (event) => event.preventDefault();
byId("example").onchange = ({ target }) => {
  form.fill(form.textsOf(model.examples[target.selectedIndex - 1].record));
  writeLink(form.texts());
  update();
};
byId("varied").onchange = () => {
  byId("what-if-bars").scrollTop = 0;
  update();
};
byId("dismiss").onclick = () => showNotice("");
byId("key-form").onsubmit = (event) => {
  event.preventDefault();
  useKey(byId("key").value.trim());
  showTrouble("");
  showView("loading");
  update();
};
byId("copy").onclick = async ({ target }) => {
  getSelection().selectAllChildren(byId("curl"));
  // Browsers offer the clipboard only over HTTPS and on localhost.
  const copied = await navigator.clipboard?.writeText(byId("curl").textContent).then(() => true, () => false);
  target.textContent = copied ? "Copied" : "Selected: copy it now";
};
addEventListener("hashchange", () => {
  if (form) fillFromLink();
  update();
});
// The pinned answer grows with a notice, and must not cover the form or what has the focus.
new ResizeObserver(([{ target }]) => {
  document.documentElement.style.setProperty("--pinned", `${target.offsetHeight}px`);
}).observe(byId("pinned"));
addEventListener("resize", () => drawings.forEach((drawing) => drawing()));
update();
