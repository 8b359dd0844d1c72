// The probability tree by tree, and the record's path through one of them.

import { sigmoid } from "./answer.js";
import { numberAxis } from "./axes.js";
import { drawCurve } from "./curve.js";
import { byId, direction, html, listItems } from "./dom.js";
import { own, percent, signed } from "./words.js";

const HEIGHT = 170;

// The service's conditions use field names. The page shows labels instead.
function conditionInWords({ feature, text }, labels) {
  const label = own(labels, feature);
  if (!label) return text;
  return text.replace(/\w+/g, (word) => (word === feature ? label.name : (own(label.values, word) ?? word)));
}

function startInWords(model, answer) {
  const meaning = model.provenance.imported ? "where the model stands before any tree" : `about the share of “${model.positive}” in training`;
  return (
    `The probability starts at ${percent(sigmoid(answer.base_log_odds))}, ${meaning}, and each tree moves it. ` +
    `“Why” starts at ${percent(sigmoid(answer.expected_log_odds))} instead, because it starts from the ` +
    "training records' average log-odds after all the trees."
  );
}

export function showTrees(model, answer) {
  const [slider, chart] = [byId("tree"), byId("running")];
  slider.max = answer.paths.length - 1;
  const path = answer.paths[slider.value];
  // The point at n is the probability once n trees are added, so tree 0 leads to point 1.
  const points = [sigmoid(answer.base_log_odds), ...answer.paths.map((each) => each.probability)].map((p, n) => [n, p]);
  const { valueAt } = drawCurve(chart, {
    points,
    marked: points[path.tree + 1],
    threshold: answer.threshold,
    axis: numberAxis(0, answer.paths.length, { whole: true }),
    height: HEIGHT,
  });
  chart.setAttribute("aria-label", `The probability goes from ${percent(points[0][1])} to ${percent(answer.probability, answer.threshold)}.`);
  byId("start-note").textContent = startInWords(model, answer);
  slider.oninput = () => showTrees(model, answer);
  chart.onclick = (event) => {
    slider.value = Math.round(valueAt(event)) - 1;
    showTrees(model, answer);
  };

  const conditions = path.conditions.map((condition) => conditionInWords(condition, model.labels));
  slider.setAttribute("aria-valuetext", `Tree ${path.tree}, ${signed(path.contribution, 3)}: ${conditions.join(", ")}`);
  byId("path").replaceChildren(
    html(
      "p",
      {},
      `Tree ${path.tree} adds `,
      html("strong", { class: direction(path.contribution) }, signed(path.contribution, 3)),
      ` to the log-odds, from ${percent(points[path.tree][1])} to ${percent(path.probability)}`,
      conditions.length ? ", because:" : ", as it does for every record.",
    ),
    html("ul", {}, ...listItems(conditions)),
  );
}
