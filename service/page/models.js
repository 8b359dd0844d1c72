// The list of models. The server writes it, but only for a request that has the API key, if one is set.

import { byId } from "./dom.js";
import { headersWith, keptKey, tryKey } from "./key.js";

function askForKey(isNeeded) {
  byId("key-form").hidden = !isNeeded;
  byId("models").hidden = isNeeded;
}

async function listWith(key) {
  const response = await fetch("./", { headers: headersWith(key) });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  byId("models").replaceChildren(...page.getElementById("models").children);
}

async function useKey(key) {
  let trouble = await tryKey(key);
  if (!trouble) await listWith(key).catch(() => (trouble = "The list could not be loaded. Try again."));
  byId("trouble").textContent = trouble;
  askForKey(Boolean(trouble));
}

byId("key-form").onsubmit = (event) => {
  event.preventDefault();
  useKey(byId("key").value.trim());
};

const isListed = byId("models").children.length > 0;
if (!isListed && keptKey()) useKey(keptKey());
else askForKey(!isListed);
