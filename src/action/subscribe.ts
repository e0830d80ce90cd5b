import { described } from "../yaml/readers.ts";
import { template } from "../yaml/template-readers.ts";
import { callAction } from "./action.ts";

export const subscribe = callAction({
  value: described("Subscribes to the updates of this URI, for the rest of the row.", template),
  without: ["answers", "grab", "echo", "register", "mask"],
  request(value, _options, { scope }) {
    const uri = value.render(scope);
    return { method: "resources/subscribe", params: { uri }, subscribesTo: uri, target: "subscribe", sent: () => uri };
  },
  text: () => "",
});
