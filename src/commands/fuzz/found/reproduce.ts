import { FatalError } from "../../../base/fatal.ts";
import { type JsonObject, mapStrings } from "../../../base/json.ts";
import type { Rondo } from "../../../rondo/rondo.ts";
import { EnvironmentPool } from "../../../run/environment/environment-pool.ts";
import type { PlayContext } from "../../../run/hooks.ts";
import { ANSWERS, answersIn } from "../api-answers.ts";
import { Caller } from "../caller.ts";
import { isSameFault, type ToolFinding } from "../findings.ts";
import { symptomIn } from "../investigate.ts";
import type { Search } from "../search.ts";
import type { EarlierCall } from "../targets.ts";
import { replaced, secretValuesOf } from "../values.ts";

/** Each costs the start of a server. */
const MOST_TRIALS = 12;

/** The key under which the written rondo collects the outputs of a row's `first` calls. */
export const MADE = "made";
/** A row cannot read the environment, so the written rondo has a key for each variable. Its name begins with this. */
export const VARIABLE_KEY = "env_";

/** A finding as calls that a new server can take, with placeholders for all that differs between servers. */
interface Reproduction {
  readonly args: JsonObject;
  readonly [ANSWERS]?: readonly JsonObject[];
  /** Each has `tool` and `args`, and perhaps `grab` and its own answers. */
  readonly first: readonly JsonObject[];
  /** Whether they showed the fault on a new server. Undefined where that was not tried. */
  readonly isShown?: boolean;
}

interface Trial {
  readonly earlier: readonly EarlierCall[];
  readonly isShown: boolean;
  /** The ids and paths that differed from those of the rondo's play. */
  readonly renamed: ReadonlyMap<string, string>;
  readonly traffic: Caller["traffic"];
}

/** Text of the user's own that looks like a placeholder gets an empty one between its brackets. */
function literal(args: JsonObject): JsonObject {
  return mapStrings(args, (text) =>
    text.replace(/\{(?=\{)/g, '{<<none | default "">>').replace(/<(?=<(?!none \|))/g, '<{{none | default ""}}'),
  );
}

/** Finds what a finding needs in order to show on a server that has just started, as the written rondo's does. */
export class Reproducer {
  constructor(
    private readonly rondo: Rondo,
    private readonly context: PlayContext,
    private readonly search: Search,
    private readonly finding: ToolFinding,
  ) {}

  async reproduction(): Promise<Reproduction> {
    try {
      const trial = await this.#leastTrial();
      return { ...this.#written(trial.earlier, trial), isShown: trial.isShown };
    } catch (error) {
      // The run is ending, or the server is gone. With every call and every placeholder, the row has its best chance.
      if (!(error instanceof FatalError) && !this.context.signal.aborted) throw error;
      return this.#written(this.search.scene.earlier);
    }
  }

  async #leastTrial(): Promise<Trial> {
    const { earlier } = this.search.scene;
    let best = await this.#trial([]);
    if (best.isShown) return best;
    if (earlier.length > 0) best = await this.#trial(earlier);
    if (!best.isShown) {
      // Some faults need what the same call has left behind.
      const twice = await this.#trial([...earlier, this.#asEarlier()]);
      if (!twice.isShown) return best;
      best = twice;
    }
    let left = this.finding.symptom.kind === "hang" ? 0 : MOST_TRIALS;
    for (let size = best.earlier.length >> 1; size > 0; size >>= 1) {
      for (let at = 0; at < best.earlier.length && best.earlier.length > 1 && left-- > 0; ) {
        const fewer = await this.#trial(best.earlier.toSpliced(at, size));
        if (fewer.isShown) best = fewer;
        else at += size;
      }
    }
    return best;
  }

  #asEarlier(): EarlierCall {
    return {
      tool: this.search.target.tool.name,
      // A copy, since each call's traffic is found by its arguments.
      args: { ...this.finding.args },
      routes: this.search.caller.routes,
      keys: new Map(),
      links: [],
      outputs: new WeakMap(),
    };
  }

  async #trial(earlier: readonly EarlierCall[]): Promise<Trial> {
    const {
      target,
      scene,
      caller: { limits },
    } = this.search;
    const { args, symptom, isLate, violation } = this.finding;
    limits.signal.throwIfAborted();
    const pool = new EnvironmentPool(this.rondo, { ...this.context, keepWorkspace: false });
    const lent = pool.lend(scene.row, async (environment) => {
      const caller = new Caller(environment, target, { ...scene, earlier }, limits);
      const outcome = await caller.send(args);
      const seen = (isLate ? await caller.lateCrash(args) : undefined) ?? symptomIn(outcome, violation);
      const isShown = isSameFault(symptom, seen);
      return { earlier, isShown, renamed: caller.renamed, traffic: caller.traffic };
    });
    return (await lent.finally(() => pool.close())).value;
  }

  #written(earlier: readonly EarlierCall[], trial?: Trial): Reproduction {
    const { secrets } = this.context;
    const { scene } = this.search;
    const placeholders = new Map<string, string>();
    const name = (value: string, key: string): void => {
      if (!trial || trial.renamed.has(value) || secrets.mask(value) !== value) placeholders.set(value, `<<${key}>>`);
    };
    for (const [key, value] of secretValuesOf(this.rondo, scene.row))
      if (secrets.mask(value) !== value) placeholders.set(value, `<<${key.replace(/^env\./, VARIABLE_KEY)}>>`);
    for (const { keys } of [...scene.earlier, ...scene.starts]) for (const [key, value] of keys) name(value, key);
    const asInRondo = new Map([...(trial?.renamed ?? [])].map(([old, now]) => [now, old]));
    const written = (args: JsonObject): Omit<Reproduction, "first"> => {
      const traffic = (trial ?? this.search.caller).traffic.get(args);
      const answers = (traffic ? answersIn(traffic) : [])
        .map((each) => replaced(literal(replaced(each, asInRondo)), placeholders))
        // A token in an answer needs no warning, since the written routes take any in its place.
        .map((each) => ({ ...each, response: secrets.maskData(each.response ?? null) }));
      return { args: replaced(literal(args), placeholders), ...(answers.length > 0 && { [ANSWERS]: answers }) };
    };
    const first = earlier.map(({ tool, args, links }, index) => {
      const call = { tool, ...written(args) };
      for (const { value, path } of links) name(value, [MADE, index, ...path].join("."));
      const grab = links.find(({ value }) => placeholders.has(value))?.pattern;
      return grab === undefined ? call : { ...call, grab };
    });
    return { ...written(this.finding.args), first };
  }
}
