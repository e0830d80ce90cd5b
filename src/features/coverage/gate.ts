import type { Panel } from "../../base/event.ts";
import type { JsonObject } from "../../base/json.ts";
import type { CaseResult, Suite } from "../../base/result.ts";
import { MaskedOutput } from "../../base/secrets/masked-output.ts";
import { listed } from "../../base/words.ts";
import { firstRow } from "../../rondo/rows.ts";
import type { Run } from "../../run/context.ts";
import { withEnvironment } from "../../run/environment/environment-pool.ts";
import type { Hooks, SuiteContext, Suites } from "../../run/hooks.ts";
import { type Finding, findingsOf, manifestOf } from "./findings.ts";
import { CoverageObserver } from "./observer.ts";

function caseOf({ name, status, gaps, row, included }: Finding, suite: Suite): CaseResult {
  const judged = row ?? included;
  const notes = judged && gaps.length === 0 ? [judged.detail] : [];
  const step = { name: `coverage: ${name}`, at: gaps[0]?.place, status, durationMs: 0, problems: gaps, notes };
  return { name: step.name, suite, status, durationMs: 0, steps: [step], inPanel: true };
}

function tally(findings: readonly Finding[], what: string): string[] {
  const passed = findings.filter(({ status }) => status === "passed");
  return findings.length > 0 ? [`${passed.length} of ${findings.length} ${what}`] : [];
}

function titleOf(findings: readonly Finding[]): string {
  const tallies = [
    ...tally(
      findings.filter(({ row }) => row),
      "tools",
    ),
    ...tally(
      findings.filter(({ included }) => included?.kind === "prompt"),
      "prompts",
    ),
    ...tally(
      findings.filter(({ included }) => included && included.kind !== "prompt"),
      "resources",
    ),
  ];
  return `Coverage: ${listed(tallies) || "0 of 0 tools"} pass`;
}

function panelOf(findings: readonly Finding[], data: JsonObject): Panel {
  const several = new Set(findings.map(({ server }) => server)).size > 1;
  const cells = (server: string, ...rest: string[]): string[] => (several ? [server, ...rest] : rest);
  const rows = findings.flatMap(({ server, name, status, gaps, row, included }) => {
    const judged = row ?? included;
    // A tool that was never called has one thing to add first.
    const shown = row?.strategy === "unexercised" ? gaps.slice(0, 1) : gaps;
    const [first = judged?.detail ?? "", ...more] = shown.flatMap(({ message, hint }) =>
      hint ? [message, `→ ${hint}`] : [message],
    );
    return [
      { status, cells: cells(server, name, judged?.verdict ?? "fail", first) },
      ...more.map((line) => ({ cells: cells("", "", "", line) })),
    ];
  });
  const subject = findings.some(({ included }) => included) ? "name" : "tool";
  return { key: "coverage", title: titleOf(findings), head: cells("server", subject, "verdict", "detail"), rows, data };
}

/** `--coverage`: requires of every tool that it was asserted, and that it refuses bad arguments clearly. */
export class Gate implements Hooks {
  #observer?: CoverageObserver;

  constructor(
    private readonly manifestFile: string,
    private readonly run: Run,
  ) {}

  /** The manifest is written however the run ends, so that no earlier one stands in for it. */
  async aroundRun(run: Run, play: (run: Run) => Promise<void>): Promise<void> {
    await play(run);
    if (!run.signal.aborted) this.#judge(this.run);
    run.inputs.refuse("--manifest", this.manifestFile);
    const manifest = this.#manifest(this.#findings(), run.signal.aborted ? ["the run ended early"] : []);
    new MaskedOutput(run.secrets).writeFile(
      this.manifestFile,
      manifest,
      (masked) => `${JSON.stringify(masked, null, 2)}\n`,
    );
  }

  aroundSuites(suites: Suites, play: (suites: Suites) => Promise<void>): Promise<void> {
    this.run.inputs.refuse("--manifest", this.manifestFile);
    this.#observer = new CoverageObserver(suites.selections.map(({ rondo }) => rondo));
    return play(suites);
  }

  async aroundSuite(outer: SuiteContext, play: (suite: SuiteContext) => Promise<void>): Promise<void> {
    const observer = this.#observer as CoverageObserver;
    const suite = { ...outer, hooks: [...outer.hooks, observer] };
    const { rondo } = suite.selection;
    await play(suite);
    // A server whose rondo had no row to play still has tools to answer for. It is asked as its environment closes.
    if (observer.unasked.has(rondo) && !this.run.hasFailed())
      await withEnvironment(rondo, suite, await firstRow(rondo.table?.rows() ?? []), async () => {});
  }

  /** Adds a case for each tool. Call it once the rondos have been played. */
  #judge(run: Run): void {
    const findings = this.#findings();
    const byServer = Map.groupBy(findings, ({ server }) => server);
    for (const [server, own] of byServer) {
      const suite = {
        name: byServer.size > 1 ? `coverage of ${server}` : "coverage",
        file: this.manifestFile,
        columns: [],
      };
      run.emit({ type: "suite", suite });
      for (const finding of own) run.emit({ type: "case", result: caseOf(finding, suite) });
    }
    // The panel stands for these cases, and has no room for a traceback.
    for (const { name, gaps } of findings)
      for (const { stderr } of gaps) if (stderr) run.notify("note", { message: `the probe of ${name} failed`, stderr });
    run.emit({ type: "panel", panel: panelOf(findings, this.#manifest(findings, [])) });
  }

  #findings(): Finding[] {
    return this.#observer ? findingsOf(this.#observer.ledgers) : [];
  }

  #manifest(findings: readonly Finding[], problems: readonly string[]): JsonObject {
    const others = findings.flatMap(({ name, row, included, gaps }) =>
      row ? [] : gaps.map(({ message }) => (included ? `${name}: ${message}` : message)),
    );
    return manifestOf(
      findings.flatMap(({ row }) => row ?? []),
      findings.flatMap(({ included }) => included ?? []),
      [...problems, ...others],
    );
  }
}
