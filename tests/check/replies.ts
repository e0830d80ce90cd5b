import { lazy } from "../../src/base/lazy.ts";
import { playRondo, script, why } from "../support/rondos.ts";

/** `reply` answers with the result that it is given, and `mirror` with its arguments. */
export const REPLYING = script(() => ({
  reply: { run: ({ result }) => JSON.parse(result) },
  mirror: {},
  say: { inputSchema: { type: "object", properties: { text: { type: "string" } } }, run: ({ text }) => text },
}));

export const blocks = (...texts) => ({ content: texts.map((text) => ({ type: "text", text })) });
export const structured = (data, text = JSON.stringify(data)) => ({ ...blocks(text), structuredContent: data });

/** A step, as a line of YAML, whose call gets this result or this text. `rest` is its other keys. */
export function replying(result, rest = "") {
  const json = JSON.stringify(JSON.stringify(typeof result === "string" ? blocks(result) : result));
  return `  - { tool: reply, args: { result: !literal ${json} }, ${rest} }\n`;
}

export const playSteps = (steps, { top = "", ...options } = {}) =>
  playRondo(`${top}\nrondo:\n${[steps].flat().join("")}`, { server: REPLYING, ...options });

/** Plays `[result, rest, …]` entries in one run, when first asked. Gives the case of one of them, with its `why`. */
export function inOneRun(entries) {
  const run = lazy(() => playSteps(entries.map(([given, keys]) => replying(given, keys))));
  return async (result, rest) => {
    const { cases, json } = await run();
    if (json.errors.length > 0) throw new Error(JSON.stringify(json.errors));
    const one = cases[entries.findIndex(([given, keys]) => given === result && keys === rest)];
    return { ...one, why: why(one), problem: one.steps[0].problems?.[0] };
  };
}

export const warningsOf = ({ json }) =>
  json.notices.filter(({ level }) => level === "warning").map(({ message }) => message);
