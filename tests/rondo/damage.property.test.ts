import { expect, test } from "bun:test";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { root } from "../../scripts/compile.ts";
import { ProblemError } from "../../src/base/problem.ts";
import { renderProblem } from "../../src/report/result-text.ts";
import { readPlan } from "../../src/rondo/parse/read-plan.ts";
import { folder } from "../support/folder.ts";
import { seeded } from "../support/property.ts";

const examples = [...new Bun.Glob("data/*.rondo.yaml").scanSync(root)]
  .sort()
  .map((file) => readFileSync(join(root, file), "utf8"));
const pieces = [
  "",
  " ",
  "\n",
  "\t",
  "\r",
  ": ",
  "- ",
  "? ",
  "#",
  "&a ",
  "*a",
  "<<: ",
  "!literal ",
  "!!binary ",
  "!!set ",
  "!",
  "{",
  "}",
  "[",
  "]",
  ",",
  "'",
  '"',
  "|",
  "~",
  "%",
  "---",
  "\0",
  "1e999",
  "__proto__",
];
const edit = fc.record({ at: fc.nat(2000), cut: fc.nat(12), put: fc.constantFrom(...pieces) });

test("a damaged rondo is read, or refused with its place", () => {
  const file = join(folder({ "motifs/say.yaml": "- tool: echo" }), "t.yaml");
  const property = fc.property(
    fc.constantFrom(...examples),
    fc.array(edit, { minLength: 1, maxLength: 3 }),
    (example, edits) => {
      const damaged = edits.reduce(
        (text, { at, cut, put }) => text.slice(0, at % text.length) + put + text.slice((at % text.length) + cut),
        example,
      );
      writeFileSync(file, damaged);
      try {
        expect(readPlan(file).steps).not.toBeEmpty();
      } catch (error) {
        if (!(error instanceof ProblemError)) throw error;
        expect(renderProblem("error", error.problem)).toContain(`--> ${file}`);
      }
    },
  );
  fc.assert(property, seeded(300));
});
