import { ProblemError } from "../../base/problem.ts";
import { described } from "../../language/yaml/readers.ts";
import { formula, template } from "../../language/yaml/template-readers.ts";
import { localAction } from "./action.ts";

export const assert = localAction({
  value: described("This CEL expression is true. It sees keys and captures, and calls nothing.", formula),
  options: { message: described("What to say when the assertion is false.", template) },
  isCheck: true,
  label: ({ expression }) => expression.source,
  resolve: (value, { message }, { scope }) => ({
    description: `assert ${value.expression.source}`,
    perform() {
      const objection = value.objection(scope, undefined, message && (() => message.renderOrSource(scope)));
      if (objection) throw new ProblemError(objection);
    },
  }),
});
