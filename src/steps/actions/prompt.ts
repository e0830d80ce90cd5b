import { listOrEmpty, member, textOf } from "../../base/json.ts";
import { SchemaNode } from "../../language/schema/schema-node.ts";
import { fillArguments } from "../../language/template/arguments.ts";
import { described } from "../../language/yaml/readers.ts";
import { template } from "../../language/yaml/template-readers.ts";
import { callAction } from "./action.ts";
import { args, shownArguments } from "./args.ts";
import { blockText } from "./content.ts";

/** The protocol has only text for a prompt's arguments. */
const ONLY_TEXT = { additionalProperties: { type: "string" } };

export const prompt = callAction({
  value: described("Gets this prompt.", template),
  options: { args },
  request(value, options, { scope }) {
    const name = value.render(scope);
    const filled = fillArguments(options.args, scope, SchemaNode.of(ONLY_TEXT));
    const texts = Object.fromEntries(Object.entries(filled.args).map(([key, given]) => [key, textOf(given)]));
    return {
      method: "prompts/get",
      params: { name, arguments: texts },
      target: `prompt ${name}`,
      sent: () => shownArguments(options.args, texts, scope),
    };
  },
  text: (result, describe) =>
    listOrEmpty(result.messages).map((message) => blockText(member(message, "content"), describe)),
});
