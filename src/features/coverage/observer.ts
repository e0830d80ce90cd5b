import { addNew } from "../../base/collections.ts";
import { unavailable } from "../../base/fatal.ts";
import type { JsonObject } from "../../base/json.ts";
import { isFailure } from "../../base/result.ts";
import { entriesOf } from "../../mcp/offered.ts";
import type { Session, Tool } from "../../mcp/session.ts";
import type { Rondo } from "../../rondo/rondo.ts";
import { serverOf } from "../../rondo/servers.ts";
import { toolStepOf } from "../../rondo/tool-steps.ts";
import type { StackContext } from "../../run/context.ts";
import type { EndedStep, Hooks, PlayedSteps, StepContext, StepEnvironment } from "../../run/hooks.ts";
import { callTool } from "../../run/step/perform.ts";
import { expectsError } from "../../steps/checks/expected-error.ts";
import { type Ledger, openLedgers } from "./ledger.ts";
import { flawIn, probeOf, takesArguments } from "./probe.ts";

/** Follows a run: notes what each call proves, and probes the tools before their server stops. */
export class CoverageObserver implements Hooks {
  readonly ledgers: ReadonlyMap<Rondo, ReadonlyMap<string, Ledger>>;
  /** The `params` of a passing call of each tool, by server. Its arguments may hold paths that exist only on its own environment. */
  readonly #samples = new WeakMap<StepEnvironment, Map<string, Map<string, JsonObject>>>();
  /** The rondos whose servers have not been asked for their tools. One command may offer others under another `env`. */
  readonly unasked: Set<Rondo>;
  readonly #probed = new Set<string>();

  constructor(rondos: readonly Rondo[]) {
    this.ledgers = openLedgers(rondos);
    this.unasked = new Set(rondos);
  }

  /** A step that failed counts for nothing, even if it is ignored or rescued later. Nor does a row with a known bug. */
  afterStep({ result, played }: EndedStep, context: StepContext): undefined {
    const { call, resolved, output, isErrorAccepted } = played?.performed ?? {};
    if (!played || !resolved?.request || !call?.session || output?.httpError || context.excuse === "known") return;
    if (call.exchange.isCancelled) return;
    const { step, request, expected } = resolved;
    const server = serverOf(step, context.rondo);
    const ledger = this.ledgers.get(context.rondo)?.get(server);
    if (!ledger) return;
    const [passed, succeeded, wantsError] = [!isFailure(result), output?.isError === false, expectsError(expected)];
    // An error with no message helps nobody, however faithfully that is checked.
    const isTelling = succeeded || ((wantsError || isErrorAccepted === true) && output?.output.trim() !== "");
    const checked =
      (isTelling && played.checks.some(({ provesContent }) => provesContent)) || expected.code !== undefined;
    if (!toolStepOf(step))
      return void ledger.noteRead(request, {
        asserted: passed && succeeded && checked,
        failed: !passed && !wantsError,
      });
    const tool = request.params.name as string;
    const proof = ledger.proofOf(tool);
    proof.calls++;
    if (!passed) proof[wantsError ? "errorFailed" : "failed"] = true;
    else proof[succeeded ? "asserted" : "errorChecked"] ||= checked;
    if (passed && succeeded) this.#samplesOf(context, server).getOrInsert(tool, request.params);
  }

  /** Just before `after` is the last chance to call these servers. It is played whatever comes of that. */
  async aroundSteps(context: StepContext, play: (context: StepContext) => Promise<PlayedSteps>): Promise<PlayedSteps> {
    if (context.phase !== "after" || !context.environment.isWorking || context.run.signal.aborted) return play(context);
    const examining = this.#examine(context);
    await Promise.allSettled([examining]);
    const played = await play(context);
    await examining;
    return played;
  }

  async #examine(context: StepContext): Promise<void> {
    const { rondo, environment, run } = context;
    const isFirst = this.unasked.delete(rondo);
    for (const [server, ledger] of this.ledgers.get(rondo) ?? []) {
      if (!isFirst && !environment.stack.server(server).hasStarted) continue;
      const tools = await toolsOf(await environment.session(server), run);
      ledger.tools = new Map([...(ledger.tools ?? []), ...tools]);
      for (const [list, names] of ledger.included)
        for (const name of (await entriesOf(await environment.session(server), list, run)).keys()) names.add(name);
      for (const [name, params] of this.#samplesOf(context, server)) {
        const tool = tools.get(name);
        if (tool) await this.#probe(context, server, tool, params);
      }
    }
  }

  #ledger({ rondo }: StepContext, server: string): Ledger {
    return this.ledgers.get(rondo)?.get(server) as Ledger;
  }

  #samplesOf({ environment }: StepContext, server: string): Map<string, JsonObject> {
    return this.#samples.getOrInsertComputed(environment, () => new Map()).getOrInsertComputed(server, () => new Map());
  }

  async #probe(context: StepContext, server: string, tool: Tool, passing: JsonObject): Promise<void> {
    const ledger = this.#ledger(context, server);
    const proof = ledger.proofOf(tool.name);
    const isWaived = ledger.waiver("skip", tool.name) ?? ledger.waiver("no_bad_args", tool.name);
    if (proof.errorChecked || isWaived || !takesArguments(tool)) return;
    const probe = probeOf(tool, passing.arguments as JsonObject);
    const reason = whyNotToProbe(tool, context);
    if (reason || !probe) {
      proof.unprobed = reason ?? "its schema rules out no argument";
      return;
    }
    // Once for each server setting, since two builds may differ.
    if (!addNew(this.#probed, JSON.stringify([ledger.name, tool.name, context.environment.setting]))) return;
    const session = await context.environment.session(server);
    const { exchange } = await callTool({ session, name: tool.name, args: probe.args, meta: passing._meta }, context);
    const flaw = flawIn(exchange.response, tool, probe, context.rondo.servers.get(server)?.refusals);
    const stderr = flaw && (await session.stderrOf(exchange));
    if (!proof.probe?.flaw) proof.probe = { change: probe.change, flaw, stderr };
  }
}

/** Asked anew, since a server may have gained a tool during the run without saying so. */
async function toolsOf(session: Session, { timeoutMs, signal }: StackContext): Promise<ReadonlyMap<string, Tool>> {
  // A server that is stuck in a call cannot answer, and is then judged by its earlier list.
  const problem = await session.refreshTools({ timeoutMs, signal });
  signal.throwIfAborted();
  if (problem && session.toolsChanged)
    throw unavailable({ ...problem, message: `cannot list the tools for --coverage: ${problem.message}` });
  return session.tools;
}

function whyNotToProbe({ readOnly }: Tool, { rondo, run }: StepContext): string | undefined {
  const policy = rondo.plan.coverage?.probe ?? "read-only";
  if (policy === "none") return "coverage says probe: none";
  if (readOnly) return undefined;
  if (run.safe) return "it is not read-only, and --safe holds";
  return policy === "all" ? undefined : "it is not marked read-only";
}
