import { FatalError } from "../../../base/fatal.ts";
import { type JsonObject, mapStrings } from "../../../base/json.ts";
import type { Rondo } from "../../../rondo/rondo.ts";
import type { PlayContext } from "../../../run/hooks.ts";
import { ANSWERS, answersIn } from "../api-answers.ts";
import { Caller } from "../caller.ts";
import { isSameFault, type ToolFinding } from "../findings.ts";
import { symptomsOf } from "../investigate.ts";
import type { Search } from "../search.ts";
import { Stage } from "../stage.ts";
import type { EarlierCall } from "../targets.ts";
import { type Call, callsOf, fedArguments, feedsOf, fewer, MADE, pairIn, placeholderOf } from "../trial.ts";
import { replaced, SHORTEST, secretValuesOf } from "../values.ts";

/** Each costs the start of a server. */
const MOST_PLAYS = 12;

/** A row cannot read the environment, so the written rondo has a key for each variable. Its name begins with this. */
export const VARIABLE_KEY = "env_";

/** A finding as calls that a new server can take, with placeholders for all that differs between servers. */
interface Reproduction {
  readonly args: JsonObject;
  readonly [ANSWERS]?: readonly JsonObject[];
  /** Each has `tool` and `args`, and perhaps `grab` and its own answers. */
  readonly first?: readonly JsonObject[];
  /** Two calls that are sent at once, behind those. */
  readonly together?: readonly JsonObject[];
  /** Whether they showed the fault on a new server. Undefined where that was not tried. */
  readonly isShown?: boolean;
}

/** One play of the finding on a new server. */
interface Play {
  /** The calls of the rondo that came first. */
  readonly earlier: readonly EarlierCall[];
  readonly finding: ToolFinding;
  readonly isShown?: boolean;
  /** Absent where it could not be played. */
  readonly caller?: Caller;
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
      const play = await this.#leastPlay();
      return { ...this.#written(play), isShown: play.isShown };
    } catch (error) {
      // The run is ending, or the server is gone. With every call and every placeholder, the row has its best chance.
      if (!(error instanceof FatalError) && !this.context.signal.aborted) throw error;
      return this.#written({ earlier: this.search.scene.earlier, finding: this.finding });
    }
  }

  async #leastPlay(): Promise<Play> {
    const { earlier } = this.search.scene;
    let best = await this.#play([], this.finding);
    if (best.isShown) return best;
    if (earlier.length > 0) best = await this.#play(earlier, this.finding);
    if (!best.isShown) {
      // Some faults need what the same call has left behind.
      const { first, args } = this.finding;
      const again = { ...this.finding, args: { ...args }, isTogether: false };
      const twice = await this.#play(earlier, { ...this.finding, first: [...first, again] });
      if (!twice.isShown) return best;
      best = twice;
    }
    await fewer(earlier, this.finding.symptom.kind === "hang" ? 0 : MOST_PLAYS, async (rest) => {
      const isKnownToFail = rest.length === 0 && best.finding === this.finding;
      const play = isKnownToFail ? undefined : await this.#play(rest, best.finding);
      if (play?.isShown) best = play;
      return play === best;
    });
    return best;
  }

  async #play(earlier: readonly EarlierCall[], finding: ToolFinding): Promise<Play> {
    const { target, scene, caller: searcher } = this.search;
    searcher.limits.signal.throwIfAborted();
    const stage = new Stage(this.rondo, { ...this.context, keepWorkspace: false });
    const caller = new Caller(stage, target, { ...scene, earlier }, searcher.limits);
    caller.mayChange = searcher.mayChange;
    const symptoms = await stage.during(scene.row, () => symptomsOf(finding, caller)).finally(() => stage.close());
    return { earlier, finding, caller, isShown: symptoms.some((symptom) => isSameFault(finding.symptom, symptom)) };
  }

  #written({ earlier, finding, caller }: Play): Reproduction {
    const { secrets } = this.context;
    const { scene } = this.search;
    const placeholders = new Map<string, string>();
    const name = (value: string, key: string): void => {
      if (!caller || caller.renamed.has(value) || secrets.mask(value) !== value) placeholders.set(value, `<<${key}>>`);
    };
    for (const [key, value] of secretValuesOf(this.rondo, scene.row))
      if (secrets.mask(value) !== value) placeholders.set(value, `<<${key.replace(/^env\./, VARIABLE_KEY)}>>`);
    for (const { keys } of [...scene.earlier, ...scene.starts]) for (const [key, value] of keys) name(value, key);
    const asInRondo = new Map([...(caller?.renamed ?? [])].map(([old, now]) => [now, old]));
    const calls: readonly Call[] = [...earlier, ...callsOf(finding)];
    const pair = pairIn(calls);

    const answersTo = (...some: Call[]): Pick<Reproduction, typeof ANSWERS> => {
      const exchanges = [...new Set(some)].flatMap(
        ({ args }) => (caller ?? this.search.caller).traffic.get(args)?.exchanges ?? [],
      );
      const answers = answersIn(exchanges)
        .map((each) => replaced(literal(replaced(each, asInRondo)), placeholders))
        // A token in an answer needs no warning, since the written routes take any in its place.
        .map((each) => ({ ...each, response: secrets.maskData(each.response ?? null) }));
      return answers.length > 0 ? { [ANSWERS]: answers } : {};
    };
    const argumentsOf = (call: Call): JsonObject =>
      fedArguments(call, replaced(literal(call.args), placeholders), (feed) => {
        const value = caller ? caller.fedValue(feed) : feed.value;
        const placeholder = value === undefined ? undefined : placeholderOf(feed, calls.slice(0, calls.indexOf(call)));
        // The call's requests may name it too.
        if (placeholder && value && value.length >= SHORTEST) placeholders.set(value, placeholder);
        return placeholder;
      });
    const feeds = calls.flatMap(feedsOf);
    const first = calls
      .slice(0, -1)
      .filter((call) => !pair.includes(call))
      .map((call, index) => {
        const written = { tool: call.tool, args: argumentsOf(call), ...answersTo(call) };
        const links = earlier[index]?.links ?? [];
        for (const { value, path } of links) name(value, [MADE, index, ...path].join("."));
        const read = links.find(({ value }) => placeholders.has(value)) ?? feeds.find(({ from }) => from === call.id);
        return read?.pattern === undefined ? written : { ...written, grab: read.pattern };
      });
    const together = pair.map((call) => ({ tool: call.tool, args: argumentsOf(call) }));
    return {
      args: argumentsOf(finding),
      ...answersTo(...pair, finding),
      ...(first.length > 0 && { first }),
      ...(together.length > 0 && { together }),
    };
  }
}
