import { play } from "../support/reports.ts";
import { playRondo, read } from "../support/rondos.ts";

/**
 * The source of `server.mjs`, with `tools` a function as for `script`. That gets `tool(properties, run, more)`, which
 * makes a read-only tool that requires all its arguments and refuses calls that break its schema, and `refuse(text)`.
 * With MENDED in the environment, `bug()` is false.
 */
export function server(tools) {
  const from = (module) => JSON.stringify(Bun.resolveSync(module, import.meta.dir));
  return `import { serve } from ${from("../support/scripted-server.mjs")};
const TYPES = { integer: Number.isInteger, array: Array.isArray };
const fits = (value, { type, maximum, items }) =>
  (TYPES[type]?.(value) ?? typeof value === type) && !(value > maximum) && (!items || value.every((item) => fits(item, items)));
const refuse = (text) => ({ isError: true, content: [{ type: "text", text }] });
const bug = (holds) => holds && !process.env.MENDED;
function tool(properties, run, { lax, ...more } = {}) {
  const inputSchema = { type: "object", properties, required: Object.keys(properties) };
  const isValid = (args) => bug(lax) || Object.entries(properties).every(([name, schema]) => fits(args[name], schema));
  const guarded = (args) => {
    try {
      return isValid(args) ? run(args) : refuse("bad arguments");
    } catch (error) {
      return refuse(error.message);
    }
  };
  return { inputSchema, annotations: { readOnlyHint: true }, run: guarded, ...more };
}
serve((${tools})({ tool, refuse, bug, writes: { annotations: {} } }));\n`;
}

export const LISTS_TOOLS = "rondo: [{ request: tools/list }]\n";
export const OUT = ["--out", "found.rondo.yaml"];

/** Fuzzes `t.rondo.yaml`. `found` has each case's findings as `[kind, args]`, by its tool. */
export async function fuzz(rondo, options) {
  const run = await playRondo(rondo, { command: "fuzz", ...options });
  const caseOf = (tool) => run.cases.find(({ name }) => name === `fuzz: ${tool}`);
  return { ...run, caseOf, found: (tool) => caseOf(tool).findings.map(({ kind, args }) => [kind, args]) };
}

export const foundRows = (run) => Bun.JSONL.parse(read(run, "found.jsonl"));

/** The statuses of the written rondo's rows. */
export async function replay({ cwd }, env = {}, ...args) {
  const run = await play(["found.rondo.yaml", "--jobs", "2", ...args], { cwd, env });
  return { ...run, statuses: run.cases.map(({ status }) => status) };
}
