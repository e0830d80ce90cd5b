import type { Tool } from "../mcp/session.ts";
import { type JsonObject, sameJson } from "../model/json.ts";
import { formatPath } from "../query/json-path.ts";
import { compileSchema } from "../schema/compile.ts";
import { SchemaNode } from "../schema/schema-node.ts";
import { isMadeUp, requiredSamples, sampleOf, variantsOf } from "./samples.ts";

export const COLUMNS = ["run", "tool", "about", "args", "fails", "expected"] as const;
export type StarterRow = Readonly<Record<(typeof COLUMNS)[number], string>>;

/** A spreadsheet would take such a cell for a formula. */
export const FORMULA: RegExp = /^[=+\-@\t\r]/;

/** The typical call with one argument changed. */
interface Variation {
  readonly name: string;
  readonly about: string;
  readonly args: JsonObject;
}

function withOtherValues(root: SchemaNode, typical: JsonObject): Variation[] {
  return root.fields.flatMap((name) =>
    variantsOf(root.child(name))
      .map(([about, value]) => ({ name, about: `with ${name} ${about}`, args: { ...typical, [name]: value } }))
      .filter(({ args }) => !sameJson(args, typical)),
  );
}

function without(name: string, typical: JsonObject): Variation {
  const args = Object.fromEntries(Object.entries(typical).filter(([key]) => key !== name));
  return { name, about: `without ${name}`, args };
}

/** Up to four rows for a tool whose schema is usable: a typical call, a boundary, a bad value and a missing argument. */
export function starterRows(tool: Tool): StarterRow[] {
  const root = SchemaNode.of(tool.inputSchema);
  const schema = compileSchema(tool.inputSchema ?? true);
  /** A value that is wrong on purpose needs no real one in its place. */
  const row = (about: string, args: JsonObject, spoiled?: string): StarterRow => {
    const madeUp = Object.keys(args).filter((name) => name !== spoiled && isMadeUp(root.child(name)));
    return {
      run: tool.readOnly && madeUp.length === 0 ? "yes" : "no",
      tool: tool.name,
      about,
      args: JSON.stringify(args),
      fails: spoiled === undefined ? "" : "true",
      expected: spoiled === undefined || FORMULA.test(spoiled) ? "" : spoiled,
    };
  };
  const shown = root.fields
    .filter((name) => root.child(name).keywords.examples)
    .map((name) => [name, sampleOf(root.child(name))]);
  const typical = { ...requiredSamples(root), ...Object.fromEntries(shown) };
  const [unfit] = schema.violations(typical);
  // Rows that vary a call which does not fit would all fail for that same reason.
  if (unfit) return [{ ...row(`needs a real ${formatPath(unfit.path) || "call"}`, typical), run: "no" }];

  const fits = ({ args }: Variation): boolean => schema.violations(args).length === 0;
  const variations = withOtherValues(root, typical);
  const boundary = variations.find(fits);
  const bad = [variations, root.required.map((name) => without(name, typical))].flatMap(
    (kind) => kind.find((variation) => !fits(variation)) ?? [],
  );
  return [
    row("a typical call", typical),
    ...(boundary ? [row(boundary.about, boundary.args)] : []),
    ...bad.map(({ about, args, name }) => row(about, args, name)),
  ];
}
