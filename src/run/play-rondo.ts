import { asFatal } from "../base/fatal.ts";
import type { Problem } from "../base/problem.ts";
import { failedWith, NONE, ownStep, type StepResult, uncounted } from "../base/result.ts";
import { templatesIn } from "../language/template/references.ts";
import type { Step } from "../rondo/plan.ts";
import type { Selection } from "../rondo/scan.ts";
import { byScenario } from "../table/cross.ts";
import { CaseEmitter } from "./cases.ts";
import { EnvironmentPool } from "./environment/environment-pool.ts";
import type { FailedAfters, PlayedRow, PlayedScenario, ScenarioContext, SuiteContext } from "./hooks.ts";
import { seesRows } from "./hooks.ts";
import type { RunOptions } from "./options.ts";
import { runInOrder } from "./ordered-pool.ts";
import { playScenario } from "./play-scenario.ts";

const NO_CHOSEN_ROW: Problem = {
  message: "none of the chosen rows played, so nothing was checked",
  hint: "each was skipped, or stands behind a known bug in its scenario",
};

/** Only the first step's: a long rondo would otherwise delay its own start. */
function compileTemplates([first]: readonly Step[]): void {
  const templates = first?.kind === "action" ? templatesIn([first.value, first.options, first.expect]) : [];
  for (const template of templates) if (!template.isLiteral && !template.isWhole) template.compile();
}

async function* scenariosIn({ rows }: Selection): AsyncGenerator<ScenarioContext["rows"][]> {
  for await (const batch of rows()) yield batch[0]?.scenario ? byScenario(batch) : batch.map((row) => [row]);
}

/** Such a scenario has no long text to mask, cut or keep. */
function isPlainPass({ rows }: PlayedScenario): boolean {
  const isPlain = (step: StepResult): boolean =>
    step.status === "passed" && step.notes.length === 0 && step.sent === undefined;
  return rows.length === 1 && (rows[0] as PlayedRow).steps.every(isPlain);
}

/** Plays a rondo's selected rows on several jobs, and emits their cases in order. Resolves to the number of rows played. */
async function playRows(
  suite: SuiteContext,
  pool: EnvironmentPool,
  cases: CaseEmitter,
  options: RunOptions,
): Promise<number> {
  const { selection, signal } = suite;
  const { rondo } = selection;
  const { jobs = 1, bail = false } = options;
  // Without a table each step is a case, and a later one may yet find that a part of its reply is a secret.
  const held: PlayedScenario[] | undefined = !rondo.table && rondo.secretCaptures.size > 0 ? [] : undefined;
  const release = held && suite.secrets.hold();
  let [scenarios, rows, emittedEarly, hasFailure] = [0, 0, 0, false];
  const isHalted = (): boolean => signal.aborted || (bail && (hasFailure || suite.hasFailed()));
  const onSteps = (steps: readonly StepResult[]): void => {
    if (held) held.push({ rows: [{ row: undefined, steps }], failedAfters: NONE });
    else cases.row({ row: undefined, steps });
    emittedEarly += steps.length;
  };
  const own = { isHalted, onSteps, bails: bail };

  const work = async (scenario: ScenarioContext["rows"]): Promise<PlayedScenario> => {
    const played = await playScenario(pool, scenario, own);
    scenarios++;
    rows += rondo.table ? played.rows.length : 1;
    for (const row of played.rows) hasFailure ||= cases.fails(row);
    if (emittedEarly === 0) return played;
    return { ...played, rows: played.rows.map((row) => ({ ...row, steps: row.steps.slice(emittedEarly) })) };
  };
  const emit = (played: PlayedScenario): void => {
    for (const row of played.rows) {
      // A row that only leads up to a chosen one cannot make the run pass by itself.
      const isLeadIn = row.row?.scenario && !selection.isAskedFor(row.row);
      if (isLeadIn) suite.emit({ type: "unchecked", why: NO_CHOSEN_ROW });
      cases.row(isLeadIn ? { ...row, steps: row.steps.map(uncounted) } : row);
    }
    for (const steps of played.failedAfters) cases.other("after", steps, played.rows.at(-1)?.row);
  };

  let failedAfters: FailedAfters = NONE;
  try {
    await runInOrder(scenariosIn(selection), {
      jobs,
      work,
      report: (played) => (held ? held.push(played) : emit(played)),
      isQuickToReport: isPlainPass,
      backlog: suite.backlog,
      isHalted,
      onError: (error) => suite.abort(asFatal(error)),
    }).finally(async () => {
      failedAfters = await pool.close();
    });
  } finally {
    release?.();
    for (const played of [...(held ?? []), { rows: NONE, failedAfters }]) emit(played);
  }
  signal.throwIfAborted();
  if (hasFailure && jobs > 1 && scenarios > 1 && !rondo.isolated && !rondo.hasStackPerJob) {
    suite.notify("note", {
      message: `with --jobs, the rows of ${rondo.suite.file} shared a server and may have disturbed each other`,
      hint: `if a row passes alone, give the rondo isolate: ${rondo.plan.scenario ? "scenario" : "row"}`,
    });
  }
  return rows;
}

/** Plays a rondo on stacks from the keeper. Resolves to the number of rows that were left unplayed. */
export function playRondo(suite: SuiteContext, options: RunOptions): Promise<number> {
  const { rondo, count } = suite.selection;
  const cases = new CaseEmitter(rondo, suite);
  return suite.stacks.lend(rondo, suite, async (stacks, isReused) => {
    // The first row starts the server. Until that responds, there is time to spare.
    setImmediate(() => compileTemplates(rondo.plan.steps));
    const pool = new EnvironmentPool(rondo, { ...suite, hooks: suite.hooks.filter(seesRows) }, stacks);
    const played = await playRows(suite, pool, cases, options).catch((error) => {
      // JUnit and `--rerun` take a suite for finished when another follows it, which under --parallel it need not be.
      const unfinished = failedWith({ message: "the run ended before this rondo did" });
      if ((options.parallel ?? 1) > 1 && !rondo.table && cases.hasAny)
        cases.other("unfinished", [ownStep("unfinished", { ...unfinished, status: "errored" })]);
      throw error;
    });
    if (isReused && cases.hasFailure) {
      suite.notify("note", {
        message: `with --reuse-server, ${rondo.suite.file} got its server as earlier rondos had left it`,
        hint: "if it passes alone, reset that state under before",
      });
    }
    return count - played;
  });
}
