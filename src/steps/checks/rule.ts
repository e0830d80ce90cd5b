import { described } from "../../language/yaml/readers.ts";
import { formula, template } from "../../language/yaml/template-readers.ts";
import { outputCheck } from "./check.ts";

export const rule = outputCheck({
  value: described("This CEL expression is true.", formula),
  options: { message: described("What to say when the rule is false.", template) },
  provesContent: true,
  resolve: (value, scope, { message }) => ({
    // A rule that never looks at the call proves nothing about it.
    passesAnything: !value.readsCall(scope),
    judge(call) {
      const objection = value.objection(scope, call, message && (() => message.renderOrSource(scope)));
      return objection ? [objection] : [];
    },
  }),
});
