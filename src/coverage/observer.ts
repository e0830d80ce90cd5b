import { entriesOf } from "../mcp/offered.ts";
import type { Tool } from "../mcp/session.ts";
import { addNew } from "../model/collections.ts";
import { unavailable } from "../model/fatal.ts";
import type { JsonObject } from "../model/json.ts";
import type { StepResult } from "../model/result.ts";
import type { Rondo } from "../rondo/prepare.ts";
import type { EnvironmentObserver, ObservedEnvironment, PlayContext } from "../run/services.ts";
import { type Ledger, openLedgers } from "./ledger.ts";
import { flawIn, probeOf, takesArguments } from "./probe.ts";

/** Follows a run: notes what each call proves, and probes the tools before their server stops. */
export class CoverageObserver implements EnvironmentObserver {
  readonly ledgers: ReadonlyMap<Rondo, ReadonlyMap<string, Ledger>>;
  /** The `params` of a passing call of each tool, by server. Its arguments may hold paths that exist only on its own environment. */
  readonly #samples = new WeakMap<ObservedEnvironment, Map<string, Map<string, JsonObject>>>();
  /** The rondos whose servers have not been asked for their tools. One command may offer others under another `env`. */
  readonly unasked: Set<Rondo>;
  readonly #probed = new Set<string>();

  constructor(
    rondos: readonly Rondo[],
    private readonly context: PlayContext,
  ) {
    this.ledgers = openLedgers(rondos);
    this.unasked = new Set(rondos);
  }

  played(environment: ObservedEnvironment, steps: readonly StepResult[]): void {
    for (const { exercise } of steps) {
      if (!exercise) continue;
      const { server, method, params, passed, succeeded, expectsError, checked } = exercise;
      const ledger = this.#ledger(environment, server);
      if (method !== "tools/call") {
        ledger.noteRead(exercise);
        continue;
      }
      const tool = params.name as string;
      const evidence = ledger.evidenceOf(tool);
      evidence.calls++;
      if (!passed) {
        evidence[expectsError ? "errorFailed" : "failed"] = true;
        continue;
      }
      evidence[succeeded ? "asserted" : "errorChecked"] ||= checked;
      if (succeeded) this.#samplesOf(environment, server).getOrInsert(tool, params);
    }
  }

  async closing(environment: ObservedEnvironment): Promise<void> {
    const isFirst = this.unasked.delete(environment.rondo);
    for (const server of environment.rondo.servers.keys()) {
      const ledger = this.#ledger(environment, server);
      if (!isFirst && !environment.hasStarted(server)) continue;
      const tools = await this.#list(environment, server);
      ledger.tools = new Map([...(ledger.tools ?? []), ...tools]);
      await this.#listIncluded(environment, server);
      for (const [name, params] of this.#samplesOf(environment, server)) {
        const tool = tools.get(name);
        if (tool) await this.#probe(environment, server, tool, params);
      }
    }
  }

  #ledger({ rondo }: ObservedEnvironment, server: string): Ledger {
    return this.ledgers.get(rondo)?.get(server) as Ledger;
  }

  #samplesOf(environment: ObservedEnvironment, server: string): Map<string, JsonObject> {
    return this.#samples.getOrInsertComputed(environment, () => new Map()).getOrInsertComputed(server, () => new Map());
  }

  /** Asked anew, since a server may have gained a tool during the run without saying so. */
  async #list(environment: ObservedEnvironment, server: string): Promise<ReadonlyMap<string, Tool>> {
    const { timeoutMs, signal } = this.context;
    const session = await environment.session(server);
    // A server that is stuck in a call cannot answer, and is then judged by its earlier list.
    const problem = await session.refreshTools({ timeoutMs, signal });
    signal.throwIfAborted();
    if (problem && session.toolsChanged)
      throw unavailable({ ...problem, message: `cannot list the tools for --coverage: ${problem.message}` });
    return session.tools;
  }

  async #listIncluded(environment: ObservedEnvironment, server: string): Promise<void> {
    const { timeoutMs, signal } = this.context;
    for (const [list, names] of this.#ledger(environment, server).included) {
      const entries = await entriesOf(await environment.session(server), list, { timeoutMs, signal });
      for (const name of entries.keys()) names.add(name);
    }
  }

  #reasonNotToProbe({ plan }: Rondo, { readOnly }: Tool): string | undefined {
    const policy = plan.coverage?.probe ?? "read-only";
    if (policy === "none") return "coverage says probe: none";
    if (readOnly) return undefined;
    if (this.context.safe) return "it is not read-only, and --safe holds";
    return policy === "all" ? undefined : "it is not marked read-only";
  }

  async #probe(environment: ObservedEnvironment, server: string, tool: Tool, passing: JsonObject): Promise<void> {
    const ledger = this.#ledger(environment, server);
    const evidence = ledger.evidenceOf(tool.name);
    const isWaived = ledger.waiver("skip", tool.name) ?? ledger.waiver("no_bad_args", tool.name);
    if (evidence.errorChecked || isWaived || !takesArguments(tool)) return;
    const probe = probeOf(tool, passing.arguments as JsonObject);
    const reason = this.#reasonNotToProbe(environment.rondo, tool);
    if (reason || !probe) {
      evidence.unprobed = reason ?? "its schema rules out no argument";
      return;
    }
    // Once for each server setting, since two builds may differ.
    const key = JSON.stringify([ledger.name, tool.name, environment.setting]);
    if (!addNew(this.#probed, key)) return;
    const { timeoutMs, signal } = this.context;
    const session = await environment.session(server);
    const exchange = await session.request(
      { method: "tools/call", params: { ...passing, arguments: probe.args } },
      { timeoutMs, signal },
    );
    signal.throwIfAborted();
    const flaw = flawIn(exchange.response, tool, probe);
    const stderr = flaw && (await session.stderrOf(exchange));
    if (!evidence.probe?.flaw) evidence.probe = { change: probe.change, flaw, stderr };
  }
}
