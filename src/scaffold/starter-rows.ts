import type { Tool } from "../mcp/session.ts";
import { type JsonObject, sortedJson } from "../model/json.ts";
import { formatPath } from "../query/json-path.ts";
import { compileSchema } from "../schema/compile.ts";
import { SchemaNode } from "../schema/schema-node.ts";
import { requiredSamples, sampleOf, variantsOf } from "./samples.ts";

export const COLUMNS = ["run", "tool", "about", "args", "fails", "expected"] as const;
export type StarterRow = Readonly<Record<(typeof COLUMNS)[number], string>>;

/** A spreadsheet would take such a cell for a formula. */
export const FORMULA: RegExp = /^[=+\-@\t\r]/;

/** A good row, boundary rows and bad-argument rows for a tool whose schema is usable. */
export function starterRows(tool: Tool): StarterRow[] {
  const root = SchemaNode.of(tool.inputSchema);
  const schema = compileSchema(tool.inputSchema ?? true);
  const row = (about: string, args: JsonObject, more: Partial<StarterRow> = {}): StarterRow => ({
    ...{
      run: tool.readOnly ? "yes" : "no",
      tool: tool.name,
      about,
      args: JSON.stringify(args),
      fails: "",
      expected: "",
    },
    ...more,
  });
  const shown = root.fields
    .filter((name) => root.child(name).keywords.examples)
    .map((name) => [name, sampleOf(root.child(name))]);
  const good = { ...requiredSamples(root), ...Object.fromEntries(shown) };
  const [unfit] = schema.violations(good);
  // Rows that vary a call which does not fit would all fail for that same reason.
  if (unfit) return [row(`needs a real ${formatPath(unfit.path) || "call"}`, good, { run: "no" })];

  const variants = [
    ...root.fields.flatMap((name) =>
      variantsOf(root.child(name)).map(([about, value]) => ({
        name,
        about: `with ${name} ${about}`,
        args: { ...good, [name]: value },
      })),
    ),
    ...root.required.map((name) => ({
      name,
      about: `without ${name}`,
      args: Object.fromEntries(Object.entries(good).filter(([key]) => key !== name)),
    })),
  ];
  const seen = new Set([sortedJson(good)]);
  const rows = variants
    .filter(({ args }) => seen.size < seen.add(sortedJson(args)).size)
    .map(({ name, about, args }) =>
      row(
        about,
        args,
        schema.violations(args).length > 0 ? { fails: "true", expected: FORMULA.test(name) ? "" : name } : {},
      ),
    );
  return [row("a typical call", good), ...rows.sort((a, b) => a.fails.length - b.fails.length)];
}
