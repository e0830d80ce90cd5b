import { listOrEmpty, member } from "../../base/json.ts";
import { ProblemError } from "../../base/problem.ts";
import { anything, described } from "../../language/yaml/readers.ts";
import { template } from "../../language/yaml/template-readers.ts";
import { callAction } from "./action.ts";
import { contentsText } from "./content.ts";

export const resource = callAction({
  value: described("Reads this URI.", template),
  request(value, _options, { scope }) {
    const uri = value.render(scope);
    return { method: "resources/read", params: { uri }, target: "resource", sent: () => uri };
  },
  text: (result, describe) => listOrEmpty(result.contents).map((item) => contentsText(item, describe)),
});

export const listResources = callAction({
  value: described("Lists every resource's URI, as a JSON array. Its value does not matter.", anything),
  without: ["answers"],
  request: () => ({ method: "resources/list", params: {}, target: "list_resources", sent: () => undefined }),
  text: (result) => JSON.stringify(listOrEmpty(result.resources).map((resource) => member(resource, "uri"))),
});

export const subscribe = callAction({
  value: described("Subscribes to the updates of this URI, for the rest of the row.", template),
  without: ["answers", "grab", "echo", "register", "mask"],
  request(value, _options, { scope }) {
    const uri = value.render(scope);
    // Servers accept any text, so a blank would pass and subscribe to nothing.
    if (uri.trim() === "") throw new ProblemError({ message: "subscribe names no URI", hint: "to skip it, use when" });
    return { method: "resources/subscribe", params: { uri }, subscribesTo: uri, target: "subscribe", sent: () => uri };
  },
  text: () => "",
});
