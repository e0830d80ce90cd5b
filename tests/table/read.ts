import { join } from "node:path";
import { FatalError } from "../../src/base/fatal.ts";
import { ProblemError } from "../../src/base/problem.ts";
import { openTable } from "../../src/table/open.ts";
import { folder } from "../support/folder.ts";

export async function rowsOf(table) {
  return (await Array.fromAsync(table.rows())).flat();
}

/** Saves `content` under `name` and opens it. */
export async function open(content, { name = "t.csv", wanted = ["city", "amount"], ...options } = {}) {
  const path = join(folder({ [name]: content }), name);
  const notices = [];
  const notify = (level, problem) => notices.push({ level, ...problem });
  return { path, notices, table: await openTable(path, { wanted, notify, ...options }) };
}

export async function read(content, options) {
  const { table, notices } = await open(content, options);
  const rows = await rowsOf(table);
  return {
    table,
    notices,
    names: table.columns.map((column) => column.name),
    cells: rows.map((row) => row.cells),
    lines: rows.map((row) => row.origins[0].line),
  };
}

/** The problem with which `work` refuses its input. */
export async function problemOf(work) {
  try {
    await work();
  } catch (error) {
    if (error instanceof FatalError && error.exitCode === 2) return error.problems[0];
    if (error instanceof ProblemError) return error.problem;
    throw error;
  }
  throw new Error("the input was accepted");
}

export function refusal(content, options) {
  return problemOf(() => open(content, options));
}
