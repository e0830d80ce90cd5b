import { ProblemError } from "../model/problem.ts";
import { described } from "../yaml/readers.ts";
import { template } from "../yaml/template-readers.ts";
import { callAction } from "./action.ts";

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
