import { listOrEmpty } from "../model/json.ts";
import { described } from "../yaml/readers.ts";
import { template } from "../yaml/template-readers.ts";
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
