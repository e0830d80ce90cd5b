import Papa from "papaparse";
import type { Summary } from "../base/event.ts";
import { type CaseResult, isFailure } from "../base/result.ts";
import { Spool } from "../base/system/streams/sink.ts";
import { FORMULA } from "../table/csv/cells.ts";
import { factsText, headline, placedMessage, roundedMs, stopReasons, UNFINISHED_RUN } from "./outcome.ts";
import { visible } from "./printable.ts";
import type { CreateReporter } from "./reporter.ts";
import { outputText } from "./result-text.ts";
import { FirstNotices, findingLines } from "./tallies.ts";
import { originText, Tested, testedFields } from "./tested.ts";

const RESULT_COLUMNS = [
  "status",
  "step",
  "message",
  "duration_ms",
  "case",
  "rondo",
  "row_number",
  "source",
  "expected",
  "actual",
  "diff",
] as const;

/** Each of these columns follows only in a run that has something to put in it. */
const EVIDENCE_COLUMNS = ["stderr", "artifacts", "steps", "carried_over", "facts"] as const;

type Column = (typeof RESULT_COLUMNS | typeof EVIDENCE_COLUMNS)[number];
type Outcome = Partial<Record<Column, string | number>>;

/** Table cells, each at its column's place in the header, and then the result. */
type Line = [cells: readonly (string | null)[], outcome: Outcome];

function csv(rows: readonly (readonly (string | number | null | undefined)[])[]): string {
  const texts = rows.map((row) => row.map((cell) => String(cell ?? "").replace(/[^\r\n]+/g, visible)));
  // Where the spreadsheet splits at another separator, quotes keep a formula behind one from starting a cell.
  const quotes = (cell: string): boolean => /[;\t]/.test(cell);
  return `${Papa.unparse(texts, { escapeFormulae: FORMULA, quotes, newline: "\n" })}\n`;
}

/** Everything that was wrong with a case has a line in each cell that tells of it, in the same order. */
function outcomeOf(result: CaseResult): Outcome {
  const failed = result.steps.filter(isFailure);
  const problems = failed.flatMap((step) => step.problems);
  const lines = (field: "expected" | "actual" | "diff"): string | undefined =>
    problems.some((problem) => problem[field] !== undefined)
      ? problems.map((problem) => problem[field] ?? "").join("\n")
      : undefined;
  const messages = [headline(result), ...problems.slice(1).map(({ message }) => message)];
  return {
    status: result.status,
    step: failed.map(({ name }) => name).join("\n"),
    message: (result.search && findingLines(result.search)) ?? messages.join("\n"),
    duration_ms: roundedMs(result.durationMs),
    case: result.name,
    rondo: result.suite.file,
    row_number: result.row?.number,
    source: result.row?.source,
    expected: lines("expected"),
    actual: lines("actual"),
    diff: lines("diff"),
    stderr: problems.find(({ stderr }) => stderr)?.stderr,
    artifacts: result.artifacts?.folder,
    steps: outputText(result),
    carried_over: result.carriedOver && originText(result.carriedOver),
    facts: problems.map(factsText).filter(Boolean).join("\n") || undefined,
  };
}

/** The table's own columns keep their names. */
function freeName(name: string, taken: readonly string[]): string {
  return taken.includes(name) ? freeName(`result_${name}`, taken) : name;
}

export const createReporter: CreateReporter = (sink) => {
  const spool = new Spool();
  /** The columns of all the suites, so the header is known only at the end. */
  const columns: string[] = [];
  let places: number[] = [];
  const warnings = new FirstNotices("warning");
  const tested = new Tested();
  /** The cells that end the next line. What holds for the whole run stands in the first line only. */
  let extra: (string | undefined)[] = [];

  const filled = new Set<Column>();
  let ofResult: readonly Column[] = RESULT_COLUMNS;

  function hold(line: Line): void {
    for (const name of EVIDENCE_COLUMNS) if (line[1][name] !== undefined) filled.add(name);
    spool.write(`${JSON.stringify(line)}\n`);
  }

  function layOut(held: string): string {
    const lines: Line[] = JSON.parse(`[${held.trimEnd().replaceAll("\n", ",")}]`);
    return csv(
      lines.map(([cells, outcome]) => {
        const line = [...columns.map((_, index) => cells[index]), ...ofResult.map((name) => outcome[name]), ...extra];
        extra.fill("");
        return line;
      }),
    );
  }

  function finish(summary: Summary): Promise<void> {
    for (const reason of stopReasons(summary))
      hold([[], { status: "errored", message: placedMessage(reason), case: UNFINISHED_RUN, stderr: reason.stderr }]);
    const warned = warnings.take().map(placedMessage).join("\n");
    const ofRun = { ...testedFields(tested.run, tested.servers), ...(warned && { warnings: warned }) };
    extra = Object.values(ofRun);
    ofResult = [...RESULT_COLUMNS, ...EVIDENCE_COLUMNS.filter((name) => filled.has(name))];
    const added = [...ofResult, ...Object.keys(ofRun)];
    sink.write(csv([[...columns, ...added.map((name) => freeName(name, columns))]]));
    return spool.copyTo(sink, layOut);
  }

  return (event) => {
    warnings.observe(event);
    tested.observe(event);
    if (event.type === "suite") {
      const known = new Set(columns);
      columns.push(...event.suite.columns.filter((column) => !known.has(column)));
      const own = new Map(event.suite.columns.map((column, index) => [column, index]));
      places = columns.map((column) => own.get(column) ?? -1);
    } else if (event.type === "case") {
      hold([places.map((index) => event.result.row?.values[index] ?? null), outcomeOf(event.result)]);
    }
    return event.type === "end" ? finish(event.summary) : undefined;
  };
};
