import { playRondo } from "../support/rondos.ts";

/** Plays a rondo that is given as an object, since JSON is YAML. */
export const playObject = (rondo, args = [], options = {}) => playRondo(JSON.stringify(rondo), { args, ...options });

/** One row for each of the faulty server's tools, which passes if the response holds `ok`. */
export function playTools(server, tools, args = []) {
  const data = tools.map((tool) => ({ tool }));
  return playObject({ server, data, rondo: [{ tool: "<<tool>>", expect: { contains: "ok" } }] }, args);
}

export const statuses = (run) => run.cases.map((one) => one.status);

/** The first problem of a case. */
export const problemOf = (one) => one.steps.flatMap((step) => step.problems ?? [])[0];

export const warnings = (run) => run.json.notices.filter(({ level }) => level === "warning");

export const fact = (problem, label) => problem.facts?.find(([name]) => name === label)?.[1];
