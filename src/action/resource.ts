import { described } from "../yaml/readers.ts";
import { template } from "../yaml/template-readers.ts";
import { callAction } from "./action.ts";
import { contentsText, joined } from "./content.ts";

export const resource = callAction({
  value: described("Reads this URI.", template),
  request(value, _options, { scope }) {
    const uri = value.render(scope);
    return { method: "resources/read", params: { uri }, target: "resource", sent: () => uri };
  },
  text: (result, describe) => joined(result.contents, (item) => contentsText(item, describe)),
});
