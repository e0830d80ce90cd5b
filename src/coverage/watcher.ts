import type { Tool } from "../mcp/session.ts";
import { unavailable } from "../model/fatal.ts";
import type { JsonObject } from "../model/json.ts";
import type { Rondo } from "../rondo/prepare.ts";
import type { Observed, Observer, PlayedStep, Runtime } from "../run/runtime.ts";
import { type Ledger, openLedgers } from "./ledger.ts";
import { flawIn, probeOf, takesArguments } from "./probe.ts";

/** Follows a run: notes what each call proves, and probes the tools before their server stops. */
export class Watcher implements Observer {
  readonly ledgers: ReadonlyMap<Rondo, ReadonlyMap<string, Ledger>>;
  /** A passing call of each tool, by server. Its arguments may hold paths that exist only on its own stage. */
  readonly #samples = new WeakMap<Observed, Map<string, Map<string, JsonObject>>>();
  /** The rondos whose servers have not been asked for their tools. One command may offer others under another `env`. */
  readonly unasked: Set<Rondo>;
  readonly #probed = new Set<string>();

  constructor(
    rondos: readonly Rondo[],
    private readonly runtime: Runtime,
  ) {
    this.ledgers = openLedgers(rondos);
    this.unasked = new Set(rondos);
  }

  played(stage: Observed, steps: readonly PlayedStep[]): void {
    for (const { toolCall } of steps) {
      if (!toolCall) continue;
      const { server, tool, args, passed, succeeded, checked } = toolCall;
      const evidence = this.#ledger(stage, server).evidenceOf(tool);
      evidence.calls++;
      if (!passed) continue;
      evidence[succeeded ? "asserted" : "errorChecked"] ||= checked;
      if (succeeded) this.#samplesOf(stage, server).getOrInsert(tool, args);
    }
  }

  async closing(stage: Observed): Promise<void> {
    const isFirst = this.unasked.delete(stage.rondo);
    for (const server of stage.rondo.servers.keys()) {
      const ledger = this.#ledger(stage, server);
      if (!isFirst && !stage.hasStarted(server)) continue;
      const tools = await this.#list(stage, server);
      ledger.tools = new Map([...(ledger.tools ?? []), ...tools]);
      for (const [name, args] of this.#samplesOf(stage, server)) {
        const tool = tools.get(name);
        if (tool) await this.#probe(stage, server, tool, args);
      }
    }
  }

  #ledger({ rondo }: Observed, server: string): Ledger {
    return this.ledgers.get(rondo)?.get(server) as Ledger;
  }

  #samplesOf(stage: Observed, server: string): Map<string, JsonObject> {
    return this.#samples.getOrInsertComputed(stage, () => new Map()).getOrInsertComputed(server, () => new Map());
  }

  /** Asked anew, since a server may have gained a tool during the run without saying so. */
  async #list(stage: Observed, server: string): Promise<ReadonlyMap<string, Tool>> {
    const { timeoutMs, run } = this.runtime;
    const session = await stage.reach(server);
    // A server that is stuck in a call cannot answer, and is then judged by its earlier list.
    const problem = await session.refreshTools({ timeoutMs, signal: run.signal });
    run.signal.throwIfAborted();
    if (problem && session.toolsChanged)
      throw unavailable({ ...problem, message: `cannot list the tools for --coverage: ${problem.message}` });
    return session.tools;
  }

  #reasonNotToProbe({ plan }: Rondo, { readOnly }: Tool): string | undefined {
    const policy = plan.coverage?.probe ?? "read-only";
    if (policy === "none") return "coverage says probe: none";
    if (readOnly) return undefined;
    if (this.runtime.safe) return "it is not read-only, and --safe holds";
    return policy === "all" ? undefined : "it is not marked read-only";
  }

  async #probe(stage: Observed, server: string, tool: Tool, passing: JsonObject): Promise<void> {
    const ledger = this.#ledger(stage, server);
    const evidence = ledger.evidenceOf(tool.name);
    const isWaived = ledger.waiver("skip", tool.name) ?? ledger.waiver("no_bad_args", tool.name);
    if (evidence.errorChecked || isWaived || !takesArguments(tool)) return;
    const probe = probeOf(tool, passing);
    const reason = this.#reasonNotToProbe(stage.rondo, tool);
    if (reason || !probe) {
      evidence.unprobed = reason ?? "its schema rules out no argument";
      return;
    }
    // Once for each server setting, since two builds may differ.
    const key = JSON.stringify([ledger.name, tool.name, stage.setting]);
    if (this.#probed.size === this.#probed.add(key).size) return;
    const { timeoutMs, run } = this.runtime;
    const session = await stage.reach(server);
    const { response: answer } = await session.request(
      { method: "tools/call", params: { name: tool.name, arguments: probe.args } },
      { timeoutMs, signal: run.signal },
    );
    run.signal.throwIfAborted();
    if (!evidence.probe?.flaw) evidence.probe = { change: probe.change, flaw: flawIn(answer, tool, probe) };
  }
}
