import type { Panel, RawEvent, RerunCommand, RunEvent, Summary, VerdictEvent } from "../event.ts";
import { mapStrings } from "../json.ts";
import { LIMITS } from "../limits.ts";
import { lineOf, type Problem } from "../problem.ts";
import {
  type CaseResult,
  hasChecked,
  isFailure,
  type RowValues,
  type StepResult,
  type TestedServer,
  type ToolSearch,
} from "../result.ts";
import { quoteCommand } from "../system/process/shell.ts";
import { clip, clipLines, commonStart, quotePattern, uniqueNames } from "../words.ts";
import { type Secrets, starCredentials } from "./secrets.ts";

/** Node names an error above its stack and Python below, and a server that cannot start often says why at once. */
const HEAD = { lines: 10, characters: 1000 } as const;
const TAIL = { lines: 20, characters: 2000 } as const;

/** The beginning and the end of a process's output, which must be masked already. */
function endsOf(log: string): string {
  const whole = log.replaceAll("\r\n", "\n").trimEnd();
  const head = whole.slice(0, HEAD.characters).split("\n", HEAD.lines).join("\n");
  const tail = whole.slice(-TAIL.characters).split("\n").slice(-TAIL.lines).join("\n");
  const between = whole.length - head.length - tail.length;
  return between <= "\n…\n".length ? whole : `${head}\n…\n${tail}`.toWellFormed();
}

const MOST = { name: 200, message: 1000, value: 2000, diff: 6000, request: 600, requests: 14_000, problems: 25 };
/** How much is kept of what two long values share, ahead of their first difference. */
const LEAD = 80;

/** Stands between a run and all its reports. It masks secrets, and only then cuts long values. */
export class Redactor {
  #unique = uniqueNames();

  constructor(private readonly secrets: Secrets) {}

  event(event: Exclude<RawEvent, VerdictEvent>): RunEvent {
    switch (event.type) {
      case "case":
        return { type: "case", result: this.#case(event.result, event.rerun) };
      case "suite":
        this.#unique = uniqueNames();
        return event;
      case "server":
        return { type: "server", server: this.#server(event.server) };
      case "notice":
        return { ...event, problem: this.problem(event.problem) };
      case "panel":
        return { type: "panel", panel: this.#panel(event.panel) };
      case "tentative": {
        const [warnings, refuted] = [event.warnings, event.refuted].map((all) => all.map((one) => this.problem(one)));
        return { ...event, warnings: warnings as Problem[], refuted: refuted as Problem[] };
      }
      case "start":
      case "suite-end":
      case "progress":
        return event;
    }
  }

  summary(summary: Summary): Summary {
    return { ...summary, stopped: summary.stopped.map((problem) => this.problem(problem)) };
  }

  /** A row's number is what makes its name unique, so no mask may touch it. */
  rowName(name: string): string {
    const label = name.indexOf(": ") + 2;
    return name.slice(0, label) + this.#text(name.slice(label), MOST.name);
  }

  row(row: RowValues): RowValues {
    const most = LIMITS.reportedValueLength;
    if (this.secrets.isEmpty && row.values.every((value) => value.length <= most)) return row;
    return { ...row, values: row.values.map((value) => this.#text(value, most)) };
  }

  problem({ message, place, hint, expected, actual, diff, facts, stderr, services, isDifference }: Problem): Problem {
    const [wanted, found] = [expected, actual].map((value) => value && this.secrets.maskEvidence(value));
    const isLong = wanted && found && Math.max(wanted.length, found.length) > MOST.value;
    const from = isLong ? Math.max(0, commonStart(wanted, found) - LEAD) : 0;
    const cut = (value?: string): string | undefined =>
      value && `${from > 0 ? "…" : ""}${clip(value.slice(from), MOST.value)}`;
    const shown = place?.excerpt && starCredentials(place.excerpt);
    const excerpt = shown && this.secrets.mask(shown);
    return {
      message: this.#evidence(message, MOST.message),
      place: place && (excerpt === shown ? { ...place, excerpt } : { ...lineOf(place), excerpt }),
      hint: hint && this.#text(hint, MOST.message),
      expected: cut(wanted),
      actual: cut(found),
      diff: diff && this.#evidence(diff, MOST.diff),
      facts: facts?.map(([label, value]) => [
        this.#text(label, MOST.name),
        label === "requests" ? this.#requests(value) : this.#evidence(value, MOST.value),
      ]),
      stderr: stderr && this.#log(stderr),
      services: services?.map(([name, output]) => [this.#text(name, MOST.name), this.#log(output)]),
      isDifference,
    };
  }

  #evidence(text: string, most: number): string {
    return clip(this.secrets.maskEvidence(text), most);
  }

  /** One large body must hide neither its answer nor the next request. */
  #requests(lines: string): string {
    return clip(clipLines(this.secrets.maskEvidence(lines), MOST.request), MOST.requests);
  }

  #log(text: string): string {
    return endsOf(this.secrets.maskLog(text));
  }

  #text(text: string, most: number): string {
    return clip(this.secrets.mask(text), most);
  }

  #case(
    { name, suite, status, durationMs, row, steps, xfail, plays, inPanel, artifacts, search, carriedOver }: CaseResult,
    rerun?: RerunCommand,
  ): CaseResult {
    // Under `--strict` a warning names its case, and may quote the server.
    const quotesServer = !row && isFailure({ status });
    const shown = (): string => (quotesServer ? this.#evidence(name, MOST.name) : this.#text(name, MOST.name));
    return {
      name: row ? this.rowName(name) : this.#unique(shown()),
      suite,
      status,
      durationMs,
      row: row && this.row(row),
      steps: steps.map((step) => this.#step(step)),
      xfail: xfail && this.#text(xfail, MOST.name),
      rerun: rerun && this.#command(rerun),
      plays,
      inPanel,
      artifacts,
      search: search && this.#search(search),
      carriedOver: carriedOver && { ...carriedOver, servers: carriedOver.servers.map((one) => this.#server(one)) },
      isUnchecked: (status === "passed" && !steps.some(hasChecked)) || undefined,
    };
  }

  #server(server: TestedServer): TestedServer {
    const [name, version] = [server.name, server.version].map((text) => text && this.#evidence(text, MOST.name));
    return { ...server, name, version };
  }

  /** The arguments stay whole, since a script may send them again. */
  #search(search: ToolSearch): ToolSearch {
    const findings = search.findings.map((finding) => ({
      ...finding,
      args: this.secrets.maskData(finding.args),
      message: this.#evidence(finding.message, MOST.message),
    }));
    return { ...search, tool: this.#text(search.tool, MOST.name), findings };
  }

  #command({ command = "play", file, flags, row, name }: RerunCommand): string {
    const words = [
      "refrain",
      command,
      ...(file === undefined ? [] : [file.startsWith("-") ? `./${file}` : file]),
      ...flags.map((word) => this.secrets.mask(word)),
      // Escaping would hide a secret from the mask, and a masked name would match nothing.
      ...(name !== undefined && name.length <= MOST.name && this.secrets.mask(name) === name
        ? ["--grep", `^${quotePattern(name)}$`]
        : []),
    ];
    return quoteCommand(row === undefined ? words : [...words, "--row", String(row)]);
  }

  #step(step: StepResult): StepResult {
    const { name, at, status, durationMs, target, callMs, sent, output, span, problems, notes } = step;
    return {
      name: this.#text(name, MOST.name),
      at: at && { file: at.file, line: at.line, column: at.column },
      status,
      durationMs,
      target: target && this.#text(target, MOST.name),
      callMs,
      otherCalls: step.otherCalls?.map(([called, ms]) => [this.#text(called, MOST.name), ms]),
      sent: sent && this.#evidence(sent, MOST.value),
      span: span && {
        ...span,
        method: this.#text(span.method, MOST.name),
        subject: span.subject && this.#evidence(span.subject, MOST.name),
      },
      output: output && this.#evidence(output, MOST.value),
      requests: step.requests && this.#requests(step.requests),
      problems:
        problems.length === 0 ? problems : problems.slice(0, MOST.problems).map((problem) => this.problem(problem)),
      moreProblems: problems.length > MOST.problems ? problems.length - MOST.problems : undefined,
      notes: notes.length === 0 ? notes : notes.map((note) => this.#evidence(note, MOST.message)),
      skippedBaseline: step.skippedBaseline,
    };
  }

  #panel(panel: Panel): Panel {
    const rows = panel.rows.map((row) => ({ ...row, cells: row.cells.map((cell) => this.#text(cell, MOST.message)) }));
    return { ...panel, rows, data: panel.data && mapStrings(panel.data, (text) => this.#text(text, MOST.message)) };
  }
}
