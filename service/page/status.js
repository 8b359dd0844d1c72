// Tells whether what the page shows is current, and if it is not, why.

import { byId } from "./dom.js";

// Fades the cards that a new answer will draw again. Each one is cleared by `markCurrent`.
export function markPending() {
  for (const card of document.querySelectorAll(".result")) card.setAttribute("aria-busy", true);
}

export function markCurrent(...cards) {
  for (const card of cards) {
    card.removeAttribute("aria-busy");
    card.classList.remove("stale");
  }
}

// Hides the probability, which belongs to an earlier record. Charts only fade, so that the layout stays put.
export function withhold(...reason) {
  for (const card of document.querySelectorAll(".result[aria-busy]")) card.classList.add("stale");
  if (!byId("verdict").hasAttribute("aria-busy")) return;
  byId("probability").value = "–";
  byId("decision").replaceChildren(...reason);
  byId("meter-fill").style.width = 0;
}

export function showTrouble(message) {
  byId("trouble").textContent = message;
}

export function showNotice(message) {
  byId("notice-text").textContent = message;
  byId("notice").hidden = !message;
}

// One of "loading", "key" and "record".
export function showView(view) {
  byId("loading").hidden = view !== "loading";
  byId("key-form").hidden = view !== "key";
  for (const id of ["verdict", "workspace"]) byId(id).hidden = view !== "record";
}
