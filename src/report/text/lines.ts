import { formatDuration } from "../../base/duration.ts";
import type { Panel, Summary } from "../../base/event.ts";
import { type CaseResult, isFailure, type Status, type StepResult } from "../../base/result.ts";
import { clip, counted, grouped } from "../../base/words.ts";
import { headline, playsText, tallyText, withClippedRow } from "../outcome.ts";
import { type Paint, visible } from "../printable.ts";
import { failureLines, hasOutputs } from "../result-text.ts";
import type { Suspect } from "../suspects/suspects.ts";

const LOOKS = {
  passed: ["✓", "green"],
  failed: ["✗", "red"],
  errored: ["!", "red"],
  skipped: ["-", "yellow"],
} as const satisfies Record<Status, readonly [string, keyof Paint]>;

const LONGEST_VALUE = 300;
const MOST_NOTES = 5;
const MOST_SUSPECTS = 8;

function mark(status: Status, paint: Paint): string {
  const [sign, colour] = LOOKS[status];
  return paint[colour](sign);
}

export function caseLines(result: CaseResult, paint: Paint): string[] {
  const { name, status, durationMs, steps, row, xfail, plays, carriedOver } = result;
  const took = status === "skipped" || durationMs === 0 ? "" : `  ${paint.dim(formatDuration(durationMs))}`;
  const time = carriedOver ? `  ${paint.dim("carried over")}` : took;
  const noted = steps.filter((step) => step.status === "passed" || (status === "skipped" && !xfail));
  const notes = noted.flatMap((step) => step.notes.map((note) => (row ? `${step.name}: ${note}` : note)));
  if (xfail) notes.unshift(headline(result));
  const title = isFailure({ status }) ? paint.red(visible(name)) : visible(name);
  return [
    `  ${mark(status, paint)} ${title}${plays ? `  ${paint.yellow(playsText(plays))}` : ""}${time}`,
    ...notes
      .slice(0, hasOutputs(result) ? undefined : MOST_NOTES)
      .map((note) => paint.dim(`      ${visible(clip(note, LONGEST_VALUE))}`)),
  ];
}

export function dryRunLines({ name, steps }: CaseResult, paint: Paint): string[] {
  const stepLines = (step: StepResult, indent: string): string[] => {
    const call = [step.target === step.name ? undefined : step.target, step.sent].filter(Boolean).join(" ");
    const lines = [
      `${visible(step.name)}  ${paint.cyan(visible(call))}`.trimEnd(),
      ...step.notes.map((note) => paint.dim(`  ${visible(note)}`)),
    ];
    return lines.map((line) => indent + line);
  };
  const [only] = steps;
  if (only && steps.length === 1 && name.startsWith(only.name)) return stepLines(only, "  ");
  return [`  ${visible(name)}`, ...steps.flatMap((step) => stepLines(step, "    "))];
}

export function detailLines(result: CaseResult, paint: Paint): string[] {
  const title = `${mark(result.status, paint)} ${paint.bold(visible(result.name))}`;
  return ["", title, ...failureLines(withClippedRow(result, LONGEST_VALUE), paint).map((line) => `    ${line}`)];
}

export function suspectLines(suspects: readonly Suspect[], paint: Paint): string[] {
  if (suspects.length === 0) return [];
  const hasSeveralRondos = suspects.some(({ rondo }) => rondo !== suspects[0]?.rondo);
  const lines = suspects
    .slice(0, MOST_SUSPECTS)
    .flatMap(({ rondo, cause, count, rows, findings }) => [
      `  ${paint.red(counted(count, "row"))}  ${visible(cause)}  ${paint.dim(`(${hasSeveralRondos ? `${visible(rondo)}, ` : ""}row ${rows.join(", ")}${count > rows.length ? ", …" : ""})`)}`,
      ...findings.map((finding) => `    ${paint.yellow("suspect:")} ${visible(finding)}`),
    ]);
  const rest = suspects.length - MOST_SUSPECTS;
  return ["", paint.bold("Failures by cause"), ...lines, ...(rest > 0 ? [`  and ${counted(rest, "more cause")}`] : [])];
}

export function panelLines({ title, head, rows }: Panel, paint: Paint): string[] {
  const table = [head, ...rows.map(({ cells }) => cells.map(visible))];
  const widths = (table.at(-1) ?? []).map((_, column) =>
    Math.max(...table.map((cells) => Bun.stringWidth(cells[column] ?? ""))),
  );
  const aligned = table.map((cells) =>
    cells
      .map((cell, column) => cell + " ".repeat((widths[column] ?? 0) - Bun.stringWidth(cell)))
      .join("  ")
      .trimEnd(),
  );
  const marked = rows.some(({ status }) => status);
  const lead = (status?: Status): string => (marked ? `  ${status ? mark(status, paint) : " "} ` : "  ");
  return [
    "",
    paint.bold(visible(title)),
    ...(head.length > 0 ? [paint.dim(lead() + aligned[0])] : []),
    ...rows.map(({ status }, index) => lead(status) + aligned[index + 1]),
  ];
}

export function summaryLine(
  { counts, durationMs, exitCode, stopped }: Summary,
  paint: Paint,
  {
    knownBugs,
    flaky,
    skippedBaselines,
    carriedOver,
  }: Record<"knownBugs" | "flaky" | "skippedBaselines" | "carriedOver", number>,
): string {
  const known = knownBugs > 0 ? ` (${counted(knownBugs, "known bug")})` : "";
  const leftOut = skippedBaselines > 0 ? ` (${counted(skippedBaselines, "baseline")} left out)` : "";
  const carried = carriedOver > 0 ? ` (${grouped(carriedOver)} carried over)` : "";
  const word = exitCode === 0 ? paint.green("PASS") : paint.red(stopped.length > 0 ? "STOPPED" : "FAIL");
  return `${paint.bold(word)}  ${tallyText(counts, flaky)}${known}${leftOut}${carried} ${paint.dim(`in ${formatDuration(durationMs)}`)}`;
}
