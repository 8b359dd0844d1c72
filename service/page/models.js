// The list of models. The server writes it, but only for a request that has the API key, if one is set.

import { byId } from "./dom.js";

function askForKey(isNeeded) {
  byId("key-form").hidden = !isNeeded;
  byId("models").hidden = isNeeded;
}

async function listedWith(key) {
  const response = await fetch("./", { headers: { Authorization: `Bearer ${key}` } });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  return [...page.getElementById("models").children];
}

byId("key-form").onsubmit = async (event) => {
  event.preventDefault();
  try {
    const items = await listedWith(byId("key").value.trim());
    byId("models").replaceChildren(...items);
    byId("trouble").textContent = items.length ? "" : "That key was refused.";
    askForKey(!items.length);
  } catch {
    byId("trouble").textContent = "The list could not be loaded. Check the key, and try again.";
  }
};

askForKey(!byId("models").children.length);
