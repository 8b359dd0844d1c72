// A chart of bars. It is HTML and not SVG, so that a long label wraps and is never cut.

import { html, wrappable } from "./dom.js";

const LONGEST_BESIDE = 30; // characters; a longer label goes above its bar

// One row for each {label, from, to, figure, kind, isCurrent}. A row with no `kind` is a dot.
export function drawBars(list, rows, { low, high, threshold }) {
  const share = (value) => (100 * (value - low)) / (high - low || 1);

  function track({ from, to, kind }) {
    const mark = html("span", { class: kind ? `bar ${kind}` : "dot" });
    mark.style.left = `${share(Math.min(from, to))}%`;
    if (kind) mark.style.width = `${Math.abs(share(to) - share(from))}%`;
    const marks = [mark];
    if (threshold >= low && threshold <= high) {
      const guide = html("span", { class: "guide" });
      guide.style.left = `${share(threshold)}%`;
      marks.push(guide);
    }
    return html("span", { class: "track" }, ...marks);
  }

  const item = (row) =>
    html(
      "li",
      row.isCurrent ? { "aria-current": true } : {},
      html("span", { class: "label" }, ...wrappable(row.label)),
      track(row),
      html("span", { class: "figure" }, row.figure),
    );
  list.classList.toggle("stacked", rows.some((row) => row.label.length > LONGEST_BESIDE));
  list.replaceChildren(...rows.map(item));
}
