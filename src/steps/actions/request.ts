import { ProblemError } from "../../base/problem.ts";
import type { Template } from "../../language/template/template.ts";
import { described, mapped, type Reader } from "../../language/yaml/readers.ts";
import { template } from "../../language/yaml/template-readers.ts";
import { requestName } from "../../mcp/session.ts";
import { callAction } from "./action.ts";
import { filledMap, shownArguments, valueMap } from "./args.ts";
import { allowDestructive } from "./tool.ts";

/** The protocol's methods that change nothing but the session. Any other may be a server's own, and do anything. */
const HARMLESS =
  /^(?:ping|server\/discover|completion\/complete|logging\/setLevel|tools\/list|(?:prompts|skills)\/(?:list|get)|resources\/(?:list|templates\/list|read|directory\/read|subscribe|unsubscribe)|tasks\/(?:list|get|result))$/;

function checkedMethod(method: string): string {
  if (method.trim() === "") throw new ProblemError({ message: "request names no method" });
  return method;
}

const method: Reader<Template> = mapped(template, (value) => {
  if (value.isLiteral) checkedMethod(value.source);
  return value;
});

export const request = callAction({
  value: described("Sends this method. The output is the result, with a list read to its last page.", method),
  options: { params: described("The request's params.", valueMap("values")), allow_destructive: allowDestructive },
  request(value, options, { scope, safe, tools }) {
    const name = checkedMethod(value.render(scope));
    const params = filledMap(options.params, scope, "params");
    const isCall = name === "tools/call";
    // A preview has no list of tools.
    const isHarmless = isCall ? !tools || tools.get(params.name as string)?.readOnly : HARMLESS.test(name);
    if (safe && !options.allow_destructive && !isHarmless) {
      const what = isCall ? requestName({ method: name, params }) : name;
      const hint = "to send it anyway, give the step allow_destructive: true";
      throw new ProblemError({ message: `--safe refuses ${what}, which is not known to be read-only`, hint });
    }
    return { method: name, params, target: name, sent: () => shownArguments(options.params, params, scope) };
  },
  text: (result) => JSON.stringify(result),
  keepsWhole: true,
  stablePart: ({ _meta, resultType: _type, ttlMs: _ttl, cacheScope: _scope, ...fields }) => fields,
});
