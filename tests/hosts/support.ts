import { play } from "../support/reports.ts";

export const tool = (name, properties = {}, more = {}) => ({
  name,
  inputSchema: { type: "object", properties, required: Object.keys(properties), additionalProperties: false, ...more },
});

export const rondoOf = (server, top, steps = [{ tool: "a" }]) => JSON.stringify({ server, ...top, rondo: steps });

/** Adds the names of the rules that `failed` and `warned`, and `statusOf(rule)`. */
export async function check(args, options) {
  const run = await play(["check", ...args], options);
  const failed = run.cases.filter(({ status }) => status === "failed").map(({ name }) => name.replace("check: ", ""));
  const warned = [...run.stderr.matchAll(/^warning: ([\w-]+):/gm)].map(([, rule]) => rule);
  const statusOf = (rule) => run.cases.find(({ name }) => name === `check: ${rule}`)?.status;
  return { ...run, failed, warned, statusOf };
}

export const checkRondo = (server, top, args = [], files = {}) =>
  check(["r.yaml", ...args], { files: { "r.yaml": rondoOf(server, top), ...files } });
