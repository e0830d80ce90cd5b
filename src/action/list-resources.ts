import { listOrEmpty, member } from "../model/json.ts";
import { anything, described } from "../yaml/readers.ts";
import { callAction } from "./action.ts";

export const listResources = callAction({
  value: described("Lists every resource's URI, as a JSON array. Its value does not matter.", anything),
  without: ["answers"],
  request: () => ({ method: "resources/list", params: {}, target: "list_resources", sent: () => undefined }),
  text: (result) => JSON.stringify(listOrEmpty(result.resources).map((resource) => member(resource, "uri"))),
});
