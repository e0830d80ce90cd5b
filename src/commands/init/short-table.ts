// Nobody reads a thousand rows, or mends dozens of guesses. So a large server gets few rows, and those that are on were tried.

import type { Notify } from "../../base/event.ts";
import { objectOrEmpty, tryParseJson } from "../../base/json.ts";
import type { Problem } from "../../base/problem.ts";
import { counted, listed } from "../../base/words.ts";
import type { Session } from "../../mcp/session.ts";
import { callOutputOf } from "../../steps/actions/call-output.ts";
import { tool as toolAction } from "../../steps/actions/tool.ts";
import { symptomOf } from "../../steps/checks/symptom.ts";
import type { ToolCaller } from "../common/lone-caller.ts";
import type { StarterRow } from "./starter-rows.ts";

/** The most tools that get all their rows. */
export const MOST_TOOLS = 30;
const MOST_TRIED = 20;
const MOST_ON = 10;
const FAILED = "failed when init tried it";

/** With neither, the call was refused or its result is broken. */
interface Answer {
  readonly text?: string;
  readonly fault?: Problem;
}

async function answerTo(row: StarterRow, session: Session, call: ToolCaller): Promise<Answer> {
  const args = objectOrEmpty(tryParseJson(row.args));
  const { exchange } = await call(row.tool, args);
  const { response } = exchange;
  if (response.kind === "fault") return { fault: response.problem };
  const { output, isError } = callOutputOf(toolAction, response, 0);
  return isError || symptomOf(exchange, { args, tool: session.tools.get(row.tool) }) ? {} : { text: output.trim() };
}

const switchedOff = (row: StarterRow, about: string): StarterRow => ({ ...row, run: "no", about });

/** Leaves on the first few rows that would pass once they are filled, and puts them first. */
async function tryRows(
  rows: readonly StarterRow[],
  session: Session,
  call: ToolCaller,
  notify: Notify,
): Promise<StarterRow[]> {
  const on: StarterRow[] = [];
  const off: StarterRow[] = [];
  for (const row of rows.slice(0, MOST_TRIED)) {
    const first = await answerTo(row, session, call);
    const { text, fault } = first.text ? await answerTo(row, session, call) : first;
    if (text === undefined) off.push(switchedOff(row, FAILED));
    else if (text === "" || text !== first.text) off.push(switchedOff(row, "has no lasting answer to expect"));
    else on.push(row);
    if (fault) notify("warning", { ...fault, message: `init tried no call after ${row.tool}: ${fault.message}` });
    if (fault || on.length === MOST_ON) break;
  }
  return [...on, ...off, ...rows.slice(on.length + off.length).map((row) => switchedOff(row, "not tried"))];
}

/** The typical call of each tool, in the order of how little it takes to switch it on. */
export async function shortTable(
  session: Session,
  all: readonly StarterRow[],
  call: ToolCaller,
  notify: Notify,
): Promise<StarterRow[]> {
  const typical = all.filter(({ tool }, index) => tool !== all[index - 1]?.tool);
  const {
    ready = [],
    reading = [],
    writing = [],
  } = Object.groupBy(typical, ({ run, tool }) => {
    if (run === "yes") return "ready";
    return session.tools.get(tool)?.readOnly ? "reading" : "writing";
  });
  return [
    ...(await tryRows(ready, session, call, notify)),
    ...reading
      .toSorted((left, right) => left.madeUp.length - right.madeUp.length)
      .map((row) => (row.madeUp.length > 0 ? switchedOff(row, `needs a real ${listed(row.madeUp)}`) : row)),
    ...writing.map((row) => switchedOff(row, "may change something")),
  ];
}

/** What became of the rows, in a few lines. */
export function shortSummary(rows: readonly StarterRow[]): string {
  const on = rows.filter(({ run }) => run === "yes").length;
  const failed = rows.filter(({ about }) => about === FAILED).length;
  return [
    on > 0
      ? `Switched on, at the top: ${counted(on, "read-only call")} that init tried.`
      : "No row is switched on, so nothing plays yet.",
    ...(failed > 0 ? [`${counted(failed, "call")} failed when tried. Switch such a row on to see why.`] : []),
    "The about column says why a row is off. The read-only tools come first.",
  ].join("\n");
}
