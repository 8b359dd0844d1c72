// Swagger UI. With an API key set, the model's own fields only show once the key is given.

import { forgetKey, headersWith, keptKey, tryKey } from "./key.js";

const url = new URL("openapi.json", document.baseURI).href;

document.getElementById("back").hash = location.hash; // the record that the page was showing

// The routes that take a body, each with its first example.
function exampleBodies(spec) {
  return Object.entries(spec.paths).flatMap(([path, { post }]) => {
    const [example] = Object.values(post?.requestBody?.content["application/json"]?.examples ?? {});
    return example ? [{ pathMethod: [path, "post"], value: JSON.stringify(example.value, null, 2) }] : [];
  });
}

async function reloadSpec({ specActions, oas3Actions, oas3Selectors }, key) {
  const response = await fetch(url, { headers: headersWith(key) });
  if (!response.ok) return;
  const text = await response.text();
  // An editor that is already open keeps its placeholder body, so replace that, unless the user has edited it.
  const untouched = exampleBodies(JSON.parse(text)).filter(({ pathMethod }) => !oas3Selectors.hasUserEditedBody(...pathMethod));
  specActions.updateSpec(text);
  for (const body of untouched) oas3Actions.setRequestBodyValue(body);
}

// Swagger UI alone would say "Authorized" to any key.
const checkKey = () => ({
  statePlugins: {
    auth: {
      wrapActions: {
        authorize: (authorize, system) => async (schemes) => {
          const key = schemes.key?.value?.trim() ?? "";
          const message = await tryKey(key);
          system.errActions.clear({ authId: "key" });
          if (message) return system.errActions.newAuthErr({ authId: "key", level: "warning", source: "", message });
          authorize(schemes);
          return reloadSpec(system, key);
        },
        logout: (logout) => (names) => {
          forgetKey();
          logout(names);
        },
      },
    },
  },
});

const docs = SwaggerUIBundle({ url, dom_id: "#docs", validatorUrl: null, plugins: [checkKey], onComplete: useKeptKey });

async function useKeptKey() {
  const key = keptKey();
  if (!key || docs.authSelectors.authorized().size || (await tryKey(key))) return;
  docs.preauthorizeApiKey("key", key); // skips the plugin above
  await reloadSpec(docs, key);
}
