import { addNew } from "../../base/collections.ts";
import { type JsonObject, numberFrom } from "../../base/json.ts";
import { leavesOf, withValue } from "../../language/schema/generate/paths.ts";
import { SchemaNode } from "../../language/schema/schema-node.ts";
import type { Caller, Outcome } from "./caller.ts";
import { fitOf, GOOD_FIT, type Handle, handlesOf, namedAt, nounsOf, sharedBy } from "./handles.ts";
import type { Player } from "./player.ts";
import type { Call, Feed, Trial } from "./trial.ts";

const MOST = { calls: 6, kin: 12, pairs: 3, rounds: 4 };
const RUNS_PER_SEQUENCE = 5;
/** Another tool's hang is for its own search to find, so it is not waited out here. */
const PATIENCE_MS = 2000;

const MAKES = /^(?:create|add|new|open|make|write|put|start|begin|register|upload|insert|save|login)$/;
const REMOVES = /^(?:delete|remove|drop|clear|close|cancel|purge|destroy|reset)$/;

const verbsOf = ({ target }: Player): string[] => nounsOf(target.tool.name);
const makes = (player: Player): boolean => verbsOf(player).some((word) => MAKES.test(word));
const removes = (player: Player): boolean => verbsOf(player).some((word) => REMOVES.test(word));
const writes = ({ target }: Player): boolean => !target.tool.readOnly;

/** The tools that share most words with this one. Those that make things come first, and those that remove them last. */
function kinOf(own: Player, others: readonly Player[]): Player[] {
  const argumentsOf = ({ target }: Player): string[] => SchemaNode.of(target.tool.inputSchema).fields.flatMap(nounsOf);
  const ours = [...verbsOf(own), ...argumentsOf(own)];
  const nearness = (other: Player): number =>
    2 * sharedBy(ours, verbsOf(other).slice(1)) +
    Math.min(2, sharedBy(ours, argumentsOf(other))) +
    Number(makes(other));
  const rank = (other: Player): number => Number(removes(other)) - Number(makes(other));
  return others
    .map((other) => ({ other, nearness: nearness(other) }))
    .sort((a, b) => b.nearness - a.nearness)
    .slice(0, MOST.kin)
    .map(({ other }) => other)
    .sort((a, b) => rank(a) - rank(b));
}

/** How a tool has been got to work. */
interface Recipe {
  /** The tools whose handles it needs, in their order. */
  readonly lead: readonly Player[];
  readonly args: JsonObject;
  readonly leastFit: number;
  readonly handles?: readonly Handle[];
}

interface Plan {
  readonly players: readonly Player[];
  /** The place of the first of two calls that are sent at once. */
  readonly pairAt?: number;
  /** Whether all its made-up names are the same. */
  readonly hasOneName?: boolean;
  readonly isRandom?: boolean;
}

/** Sends the last `unsent` calls of a trial, and looks into what goes wrong. */
type Judge = (trial: Trial, unsent: number) => Promise<Outcome>;

/** Makes the sequences that end in one tool. Each call is made up once the replies before it are known. */
export class Sequencer {
  readonly #kin: readonly Player[];
  readonly #recipes = new Map<Player, Recipe>();
  #names = 0;
  #draws = 0;

  constructor(
    private readonly own: Player,
    others: readonly Player[],
    private readonly caller: Caller,
    private readonly judge: Judge,
    private readonly seed: number,
  ) {
    this.#kin = kinOf(own, others).filter((player) => player.plain().length > 0);
  }

  /** Finds how the tool and its kin can be got to work. Gives the trial in which the tool did. */
  async learn(): Promise<Trial | undefined> {
    const tried = new Set<string>();
    let working: Trial | undefined;
    for (let round = 0; round < MOST.rounds; round++) {
      for (const player of [...this.#kin, this.own].filter((each) => !this.#recipes.has(each))) {
        const leastFit = round < 2 ? GOOD_FIT : 1;
        for (const args of player.plain()) {
          const lead = this.#leadOf(player, args, leastFit, Math.max(0, round - 2));
          const players = [...lead, player];
          if (!addNew(tried, JSON.stringify([players.map(verbsOf), args, lead.length > 0 && leastFit]))) continue;
          this.#recipes.set(player, { lead, args, leastFit });
          const { trial, outcome } = (await this.#play({ players })) ?? {};
          this.#recipes.delete(player);
          if (!trial || !outcome?.isAccepted || !outcome.output) continue;
          this.#recipes.set(player, {
            lead,
            args,
            leastFit,
            handles: handlesOf(trial, outcome.output, !writes(player)),
          });
          if (player === this.own) working = trial;
          break;
        }
      }
    }
    return working;
  }

  /** Each tool that writes comes before this one, between two calls of it, and at once with it. Then come random ones. */
  async run(runs: number, isDone: () => boolean): Promise<void> {
    for (const plan of this.own.plain().length > 0 ? this.#plans(Math.ceil(runs / RUNS_PER_SEQUENCE)) : []) {
      if (isDone()) return;
      await this.#play(plan);
    }
  }

  *#plans(count: number): Generator<Plan> {
    const { own } = this;
    const working = [own, ...this.#kin].filter((player) => player === own || this.#recipes.has(player));
    const writers = working.filter(writes);
    const led = (...players: Player[]): Player[] => {
      const all: Player[] = [];
      for (const player of players)
        all.push(...(this.#recipes.get(player)?.lead ?? []).filter((each) => !all.includes(each)));
      return [...all, ...players];
    };
    for (const writer of writers) {
      yield { players: led(writer, own), hasOneName: true };
      yield { players: led(own, writer, own) };
    }
    for (const [at, writer] of writers.entries()) {
      const [beside, before] = [led(writer, own), led(writer, writer, own)];
      for (const hasOneName of writer === own ? [true, false] : [at % 2 === 0]) {
        if (writes(own)) yield { players: beside, pairAt: beside.length - 2, hasOneName };
        if (at < MOST.pairs) yield { players: before, pairAt: before.length - 3, hasOneName };
      }
    }
    for (let made = 0; made < count && writers.length > 0; made++) {
      const others = Array.from({ length: 1 + this.#draw(MOST.calls - 1) }, () =>
        this.#oneOf([...writers, ...working]),
      );
      while (others.length > 0 && led(...others, own).length > MOST.calls) others.pop();
      yield { players: led(...others, own), hasOneName: this.#draw(3) === 0, isRandom: true };
    }
  }

  /** For each argument, the tool whose handles fit it best, or the next best after `passedOver` of them. */
  #leadOf(player: Player, args: JsonObject, leastFit: number, passedOver: number): Player[] {
    const lead: Player[] = [];
    const taken = new Set<Handle>();
    for (const [path, present] of leavesOf(args)) {
      const place = namedAt(player.target.tool.name, path);
      const offers = [...this.#recipes]
        .filter(([giver]) => !removes(giver))
        .flatMap(([giver, { handles = [] }]) =>
          handles.map((handle) => ({ giver, handle, fit: fitOf(place, present, handle) })),
        )
        .filter(({ fit, handle }) => fit >= leastFit && (handle.source || !makes(player) || place.words.length > 1))
        .sort((a, b) => b.fit - a.fit);
      const giver = [...new Set(offers.map((offer) => offer.giver))][passedOver] ?? offers[0]?.giver;
      const offer = offers.find((each) => each.giver === giver);
      if (!offer) continue;
      lead.push(...(this.#recipes.get(offer.giver) as Recipe).lead.filter((each) => !lead.includes(each)));
      // Two arguments of one kind, such as those of a transfer, need two of the thing.
      if (!addNew(taken, offer.handle) || !lead.includes(offer.giver)) lead.push(offer.giver);
    }
    return lead.slice(0, MOST.calls - 1);
  }

  /** Undefined for a plan that is too long, or that has cost the server before its last call. */
  async #play(plan: Plan): Promise<{ trial: Trial; outcome: Outcome } | undefined> {
    const { players, pairAt = Number.POSITIVE_INFINITY } = plan;
    const { caller, own } = this;
    if (players.length > MOST.calls || players.some((player) => player.isSlow && player !== own)) return undefined;
    const [first, handles]: [Call[], Handle[]] = [[], []];
    this.#names++;
    for (const [at, player] of players.entries()) {
      const isLast = at === players.length - 1;
      const call = { ...this.#callOf(player, plan, handles, isLast), isTogether: at === pairAt || at === pairAt + 1 };
      const trial = { ...call, first };
      if (isLast && player === own)
        return { trial, outcome: await this.judge(trial, Math.max(1, players.length - pairAt)) };
      if (at < pairAt) {
        const timeoutMs = Math.min(caller.limits.timeoutMs, PATIENCE_MS);
        const { losses } = caller;
        const outcome = await caller.play({ ...call, first: [] }, { timeoutMs });
        // Odd arguments may hang a tool that is quick with plain ones.
        player.isSlow ||= !plan.isRandom && outcome.durationMs > timeoutMs / 2;
        if (caller.losses > losses) return undefined;
        if (isLast) return { trial, outcome };
        if (outcome.isAccepted && outcome.output) handles.push(...handlesOf(call, outcome.output, !writes(player)));
      }
      first.push(call);
    }
    return undefined;
  }

  /** A handle that is used goes to the end of `handles`, so that later calls tend to name the same thing. */
  #callOf(player: Player, { hasOneName, isRandom }: Plan, handles: Handle[], isLast: boolean): Call {
    const { args: usual = player.plain()[0] ?? {}, leastFit = GOOD_FIT } = this.#recipes.get(player) ?? {};
    const odd = isRandom && !isLast && this.#draw(2) === 0 ? [...player.plain(), ...player.odd()] : [usual];
    let args = this.#oneOf(odd);
    const take = (other: JsonObject): boolean => {
      const maySend = player.maySend(other);
      if (maySend) args = other;
      return maySend;
    };
    // A name that is new is not refused as taken.
    const name = `a${hasOneName ? this.#names : ++this.#names}`;
    for (const [path, leaf] of [...leavesOf(args)]) if (leaf === "a") take(withValue(args, path, name));
    const feeds: Feed[] = [];
    const used: Handle[] = [];
    for (const [to, present] of handles.length > 0 ? [...leavesOf(args)] : []) {
      const place = namedAt(player.target.tool.name, to);
      const isOwnName = ({ tool, source }: Handle): boolean =>
        makes(player) && !source && tool === player.target.tool.name;
      const offers = handles
        .filter((handle) => !isOwnName(handle) && (isRandom || !used.some((each) => isSame(each, handle))))
        .map((handle) => ({ handle, fit: fitOf(place, present, handle) }))
        .filter(({ fit }) => fit >= leastFit)
        .reverse()
        .sort((a, b) => b.fit - a.fit);
      const chosen = (isRandom && this.#draw(4) === 0 ? this.#oneOf(offers) : offers[0])?.handle;
      // A reply that only repeats a handle would keep its call from being shrunk away.
      const handle = chosen && handles.find((each) => isSame(each, chosen));
      if (!handle || !take(withValue(args, to, typeof present === "number" ? numberFrom(handle.value) : handle.value)))
        continue;
      used.push(handle);
      if (handle.source) feeds.push({ ...handle.source, to });
    }
    handles.push(...used);
    return { ...player.call(args), id: Symbol(), feeds };
  }

  #draw(count: number): number {
    return Bun.hash.murmur32v3(`${this.own.target.name} ${this.#draws++}`, this.seed) % count;
  }

  #oneOf<T>(items: readonly T[]): T {
    return items[this.#draw(items.length)] as T;
  }
}

function isSame(left: Handle, right: Handle): boolean {
  return (
    left === right ||
    (left.value === right.value && left.head === right.head && sharedBy(left.around, right.around) > 0)
  );
}
