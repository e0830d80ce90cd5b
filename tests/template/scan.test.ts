import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { ProblemError } from "../../src/base/problem.ts";
import { scan } from "../../src/language/template/scan.ts";
import { Scope } from "../../src/language/template/scope.ts";
import { Template } from "../../src/language/template/template.ts";
import { seeded } from "../support/property.ts";

const nowhere = () => undefined;
const scopeOf = (values) =>
  new Scope({ get: (name) => (values.has(name) ? { value: values.get(name) } : undefined), explain: nowhere });
const pieces = [
  "<<",
  ">>",
  "{{",
  "}}",
  "<",
  ">",
  "{",
  "}",
  "|",
  " ",
  "a",
  "é",
  ".",
  "-",
  '"',
  "'",
  "\\",
  "\n",
  "url",
  "default",
  "~",
  "#",
  "!",
  "$&",
];
const noise = fc.array(fc.constantFrom(...pieces), { maxLength: 14 }).map((parts) => parts.join(""));

test("the scanner loses no text, and fails only on a filter", () => {
  fc.assert(
    fc.property(noise, (source) => {
      try {
        expect(
          scan(source, nowhere)
            .map((part) => part.written ?? part)
            .join(""),
        ).toBe(source);
      } catch (error) {
        if (!(error instanceof ProblemError && source.includes("|"))) throw error;
      }
    }),
    seeded(2000),
  );
});

test("a template is its texts with each value inserted as it is", () => {
  const name = fc.stringMatching(/^[a-zé_](?:[a-z0-9 .-]{0,5}[a-z])?$/);
  const text = fc.oneof(noise, fc.string({ unit: "binary" })).map((raw) => raw.replace(/<<|\{\{|[<{]$/g, "_"));
  const part = fc.record({ text, name, value: fc.oneof(noise, fc.string({ unit: "binary" })), braces: fc.boolean() });
  fc.assert(
    fc.property(fc.uniqueArray(part, { selector: (one) => one.name, maxLength: 4 }), (parts) => {
      const source = parts.map((one) => one.text + (one.braces ? `{{${one.name}}}` : `<<${one.name}>>`)).join("");
      const scope = scopeOf(new Map(parts.map((one) => [one.name, one.value])));
      expect(Template.parse(source, nowhere).render(scope)).toBe(parts.map((one) => one.text + one.value).join(""));
    }),
    seeded(),
  );
});
