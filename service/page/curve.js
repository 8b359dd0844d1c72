// A probability against a number, drawn at the size it has on screen so that text stays readable.

import { probabilityRange, range } from "./axes.js";
import { svg } from "./dom.js";
import { roundPercent, thresholdInWords } from "./words.js";

const CHARACTER = 7.5; // a character's rough width, in pixels
const TOP = 20;
const SMOOTH = 200; // points in a curved line

const scale = (from, to, start, end) => (value) => start + ((value - from) / (to - from || 1)) * (end - start);
const text = (x, y, anchor, content, kind) => svg("text", { x, y, "text-anchor": anchor, class: kind }, content);

function ticksWithRoom(tickSets, x) {
  const areApart = (a, b) => x(b.value) - x(a.value) >= (CHARACTER * (a.label.length + b.label.length)) / 2 + 12;
  return tickSets.find((ticks) => ticks.slice(1).every((tick, index) => areApart(ticks[index], tick))) ?? [];
}

// `points` and `marked` are [value, probability]. `thresholdAt` is for a threshold that moves with the value.
// Returns `valueAt`, which gives the value under the pointer, and `highlight`, which shades a range of values.
export function drawCurve(chart, { points, marked, threshold, thresholdAt, axis, height }) {
  const shown = probabilityRange([...points, ...(marked ? [marked] : [])].map(([, p]) => p), threshold);
  const levels = [shown.low, (shown.low + shown.high) / 2, shown.high];
  const left = 10 + CHARACTER * Math.max(...levels.map((level) => roundPercent(level).length));
  const [right, bottom] = [Math.max(left + 1, chart.clientWidth - 14), height - 22];
  const ends = [axis.warp(axis.low), axis.warp(axis.high)];
  const x = (value) => scale(...ends, left, right)(axis.warp(value));
  const y = scale(shown.low, shown.high, bottom, TOP);
  const across = (p, kind) => svg("line", { x1: left, x2: right, y1: y(p), y2: y(p), class: kind });
  const line = (corners, kind) => svg("polyline", { class: kind, points: corners.map(([value, p]) => `${x(value)},${y(p)}`).join(" ") });

  // The threshold's label goes above the chart, where the curve cannot cross it.
  function thresholdParts() {
    const name = `threshold ${thresholdInWords(threshold)}`;
    const legend = (words) => text(right, TOP - 7, "end", words, "legend");
    if (thresholdAt) {
      const values = range(0, SMOOTH).map((count) => axis.unwarp(scale(0, SMOOTH, ...ends)(count)));
      const inView = values.map((value) => [value, thresholdAt(value)]).filter(([, p]) => p >= shown.low && p <= shown.high);
      if (inView.length > 1) return [line(inView, "guide"), legend("- - - threshold at each value")];
    }
    if (threshold > shown.high) return [legend(`${name} is above this chart`)];
    if (threshold < shown.low) return [legend(`${name} is below this chart`)];
    return [across(threshold, "guide"), legend(`- - - ${name}`)];
  }

  const band = svg("rect", { class: "band", y: TOP, height: bottom - TOP, width: 0 });
  chart.setAttribute("height", height);
  chart.replaceChildren(
    band,
    ...levels.flatMap((p) => [across(p, "grid"), text(left - 8, y(p) + 4, "end", roundPercent(p), "level")]),
    ...ticksWithRoom(axis.tickSets, x).map(({ value, label }) => text(x(value), bottom + 17, "middle", label, "tick")),
    line(points, "curve"),
    ...thresholdParts(),
    ...(marked ? [svg("circle", { class: "point", cx: x(marked[0]), cy: y(marked[1]), r: 6 })] : []),
  );
  return {
    valueAt: (event) => axis.unwarp(scale(left, right, ...ends)(event.clientX - chart.getBoundingClientRect().left)),
    highlight(from, to) {
      band.setAttribute("x", x(from) - 1);
      band.setAttribute("width", x(to) - x(from) + 2);
    },
  };
}
