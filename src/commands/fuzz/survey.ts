import type { Route } from "../../apis/routes.ts";
import { Exit, FatalError } from "../../base/fatal.ts";
import { type Json, type JsonObject, objectOrEmpty } from "../../base/json.ts";
import { lineOf } from "../../base/problem.ts";
import { isFailure, type StepResult } from "../../base/result.ts";
import type { Row } from "../../base/row.ts";
import { counted } from "../../base/words.ts";
import { knownBugOf } from "../../features/known-bugs/known-bugs.ts";
import type { Session, Tool } from "../../mcp/session.ts";
import type { Rondo } from "../../rondo/rondo.ts";
import { firstRow, settingLabel } from "../../rondo/rows.ts";
import type { Selection } from "../../rondo/scan.ts";
import { serverOf, serversChosenBy } from "../../rondo/servers.ts";
import type { Run } from "../../run/context.ts";
import type { Environment } from "../../run/environment/environment.ts";
import { type EnvironmentPool, settingOf } from "../../run/environment/environment-pool.ts";
import type { FailedAfters, Hooks } from "../../run/hooks.ts";
import { playScenario } from "../../run/play-scenario.ts";
import type { CallOutput } from "../../steps/checks/call-output.ts";
import { byScenario } from "../../table/cross.ts";
import { keyValuesOf } from "./values.ts";

/** Of a long table, the calls of the first rows are kept, and then only those of rows that reach a new tool. */
const MOST_KEPT = 200;

/** A call of the rondo that succeeded. */
export interface PlayedCall {
  readonly server: string;
  readonly tool: string;
  readonly args: JsonObject;
  readonly meta?: Json;
  readonly output: CallOutput;
  /** Those of its step. */
  readonly routes?: readonly Route[];
  /** Its own, or the first of its scenario. */
  readonly row: Row | undefined;
  /** What the keys that may differ between environments stood for. */
  readonly keys: ReadonlyMap<string, string>;
  /** The sessions on which it has been made, each with its output there. */
  readonly outputs: WeakMap<Session, CallOutput | undefined>;
}

/** What one play of the rondo has shown. */
export interface Survey {
  /** By server. */
  readonly tools: ReadonlyMap<string, ReadonlyMap<string, Tool>>;
  readonly calls: readonly PlayedCall[];
  /** Its values decide the servers' settings. */
  readonly firstRow: Row | undefined;
}

/** Adds to `calls` each call of a tool that succeeds in a row. */
function recording(calls: PlayedCall[], row: Row | undefined): Hooks {
  let keys: PlayedCall["keys"];
  return {
    aroundSteps(context, play) {
      keys = keyValuesOf(context);
      return play(context);
    },
    afterStep({ played }, { rondo }): undefined {
      const { resolved, call, output, traffic } = played?.performed ?? {};
      if (resolved?.request?.method !== "tools/call" || !call?.session || output?.isError !== false) return;
      const { name, arguments: args, _meta: meta } = resolved.request.params;
      const [server, outputs] = [serverOf(resolved.step, rondo), new WeakMap([[call.session, output]])];
      const routes = traffic?.routes;
      calls.push({ server, tool: String(name), args: objectOrEmpty(args), meta, routes, output, keys, outputs, row });
    },
  };
}

class Surveyor {
  readonly calls: PlayedCall[] = [];
  readonly tools = new Map<string, ReadonlyMap<string, Tool>>();
  readonly failures: StepResult[] = [];
  readonly #reached = new Set<string>();

  constructor(
    private readonly rondo: Rondo,
    private readonly pool: EnvironmentPool,
  ) {}

  /** Takes one row, or the rows of one scenario. */
  async play(rows: readonly (Row | undefined)[]): Promise<FailedAfters> {
    const calls: PlayedCall[] = [];
    const played = await playScenario(this.pool, rows, { hooks: [recording(calls, rows[0])] });
    const steps = played.rows.flatMap((row) => row.steps);
    const failedStart = steps.find(({ basis }) => basis === "failed-start");
    if (failedStart) throw new FatalError(Exit.unavailable, failedStart.problems);
    // A row that is marked as a known bug is meant to fail.
    if (rows.every((each) => knownBugOf(this.rondo, each) === undefined))
      this.failures.push(...steps.filter(isFailure));
    const known = this.#reached.size;
    for (const { server, tool } of calls) this.#reached.add(`${server} ${tool}`);
    if (this.calls.length < MOST_KEPT || this.#reached.size > known) this.calls.push(...calls);
    return played.failedAfters;
  }

  async listTools(environment: Environment, run: Run, timeoutMs: number): Promise<void> {
    for (const server of serversChosenBy(this.rondo.plan.fuzz, environment.rondo.servers).keys()) {
      const session = await environment.session(server);
      // If this fails, the earlier list stands.
      if (session.toolsChanged) await session.refreshTools({ timeoutMs, signal: run.signal });
      this.tools.set(server, session.tools);
    }
  }
}

/** Plays the rondo once. Where rows give the servers their settings, it plays those with the first row's. */
export async function survey(
  { rondo, rows }: Selection,
  pool: EnvironmentPool,
  run: Run,
  { timeoutMs, onAfters }: { readonly timeoutMs: number; onAfters(afters?: FailedAfters): void },
): Promise<Survey> {
  const surveyor = new Surveyor(rondo, pool);
  const first = await firstRow(rows());
  const settingIn = settingOf(rondo);
  let leftOut = 0;
  for await (const batch of rows()) {
    for (const group of byScenario(batch)) {
      run.signal.throwIfAborted();
      if (settingIn(group[0]) === settingIn(first)) onAfters(await surveyor.play(group));
      else leftOut++;
    }
  }
  run.signal.throwIfAborted();
  onAfters((await pool.lend(first, (environment) => surveyor.listTools(environment, run, timeoutMs))).failedAfters);
  if (leftOut > 0) {
    const message = `only the servers with ${settingLabel(rondo, first)} are fuzzed`;
    run.notify("note", { message, hint: "choose others with --row or --where" });
  }
  const [failure] = surveyor.failures;
  if (failure) {
    run.notify("warning", {
      message: `${counted(surveyor.failures.length, "step")} of the rondo failed, first "${failure.name}": ${failure.problems[0]?.message}`,
      place: failure.at && lineOf(failure.at),
      hint: "only calls that succeed are starting points",
    });
  }
  return { tools: surveyor.tools, calls: surveyor.calls, firstRow: first };
}
