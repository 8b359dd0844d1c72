// Making elements. Text only ever goes in as text nodes, never as HTML.

export const byId = (id) => document.getElementById(id);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

export const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// Lets a long column name wrap after its underscores, rather than in the middle of a word.
export const wrappable = (text) => text.split(/(?<=_)/).flatMap((part) => [part, html("wbr")]);

export const listItems = (texts) => texts.map((text) => html("li", {}, ...wrappable(text)));

// The class that colours a push towards the positive outcome, or away from it.
export const direction = (number) => (number < 0 ? "down" : "up");
