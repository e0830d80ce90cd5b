import { distinctBy } from "../../base/collections.ts";
import type { MergedEnding, Panel, RunEvent, RunInfo, Summary, TentativeWarnings } from "../../base/event.ts";
import { badInput, Exit, type ExitCode, FatalError } from "../../base/fatal.ts";
import { isList, listOrEmpty } from "../../base/json.ts";
import { type Problem, problemKey } from "../../base/problem.ts";
import { type CaseResult, type Suite, warningCase } from "../../base/result.ts";
import { listed, uniqueNames } from "../../base/words.ts";
import { headline, totalOf } from "../../report/outcome.ts";
import { readTap } from "../../report/read/read-tap.ts";
import { SearchTotals } from "../../report/tallies.ts";

type ShardEvent = Exclude<RunEvent, { type: "end" }>;

/** One TAP file, read an event at a time. */
class ShardFile {
  /** The next event. Undefined once the file has no more. */
  head?: ShardEvent;
  /** Undefined until the file has ended, and for good if it is cut off. */
  summary?: Summary;

  private constructor(
    readonly file: string,
    readonly run: RunInfo,
    private readonly events: AsyncGenerator<RunEvent, void>,
  ) {}

  static async open(file: string): Promise<ShardFile> {
    const events = readTap(file);
    const { value: first } = await events.next();
    if (first?.type !== "start") throw badInput(cutOff(file));
    return new ShardFile(file, first.run, events);
  }

  /** A run without `--shard` is its own only shard. */
  get index(): number {
    return this.run.shard?.index ?? 1;
  }

  get count(): number {
    return this.run.shard?.count ?? 1;
  }

  async advance(): Promise<void> {
    const { value } = await this.events.next();
    if (value?.type === "end") this.summary = value.summary;
    this.head = value && value.type !== "end" ? value : undefined;
  }
}

function cutOff(file: string): Problem {
  return {
    message: "the report is cut off before the run's end",
    place: { file },
    hint: "the job that wrote it may have been killed; run it again",
  };
}

function difference(shard: ShardFile, first: ShardFile): string | undefined {
  const part = ({ run, index, count }: ShardFile): string => (run.shard ? `shard ${index}/${count}` : "a whole run");
  if (shard.count !== first.count) return `one is ${part(first)} and the other ${part(shard)}`;
  if (Boolean(shard.run.dryRun) !== Boolean(first.run.dryRun)) return "only one is a dry run";
  return shard.run.inputs === first.run.inputs ? undefined : "their rondos, tables or flags differ";
}

/** A run that stopped before it had read its inputs has no hash of them. Such a run fails the merge by its own reasons. */
function checkSameRun(shards: readonly ShardFile[]): void {
  const [first, ...others] = shards.filter(({ run }) => run.inputs !== undefined);
  for (const shard of others) {
    const why = difference(shard, first as ShardFile);
    if (why === undefined) continue;
    throw badInput({
      message: `${first?.file} and ${shard.file} are from different runs: ${why}`,
      hint: "every shard needs the same files, servers and command line, apart from --shard I/N",
    });
  }
}

function checkEachOnce(shards: readonly ShardFile[]): void {
  const seen = new Map<number, string>();
  for (const { index, count, file, run } of shards) {
    if (run.inputs === undefined && !run.shard) continue;
    const earlier = seen.get(index);
    if (earlier !== undefined) {
      const what = run.shard ? `shard ${index}/${count}` : "the same run";
      throw badInput({ message: `${what} is given twice, in ${earlier} and ${file}` });
    }
    seen.set(index, file);
  }
}

/** Opens the files of one run, in the order of their shards. */
export async function openShards(files: readonly string[]): Promise<ShardFile[]> {
  const shards: ShardFile[] = [];
  for (const file of files) shards.push(await ShardFile.open(file));
  checkSameRun(shards);
  checkEachOnce(shards);
  return shards.sort((a, b) => a.index - b.index);
}

const MOST_NAMED = 1000;

function missingShards(shards: readonly ShardFile[]): Problem | undefined {
  const count = Math.max(...shards.map((shard) => shard.count));
  // A report of another command, such as validate, stands for no shard.
  const given = new Set(shards.filter((shard) => shard.count === count).map((shard) => shard.index));
  const missing: string[] = [];
  for (let index = 1; index <= count && missing.length < MOST_NAMED; index++) {
    if (!given.has(index)) missing.push(`${index}/${count}`);
  }
  if (missing.length === 0) return undefined;
  return {
    message: missing.length === 1 ? `shard ${missing[0]} is missing` : `shards ${listed(missing)} are missing`,
    hint: "give the TAP report of every shard, also of those that failed",
  };
}

/** What the run would have said of itself, had it been played whole. */
export function wholeRun(shards: readonly ShardFile[]): RunInfo {
  const runs = shards.map((shard) => shard.run);
  const known = runs.every((run) => run.expectedRows !== undefined);
  return {
    version: [...new Set(runs.flatMap(({ version }) => version ?? []))].join(" and ") || undefined,
    startedAt: runs.flatMap(({ startedAt }) => startedAt ?? []).sort()[0],
    inputs: runs.find((run) => run.inputs !== undefined)?.inputs,
    expectedRows: known ? runs.reduce((sum, run) => sum + (run.expectedRows ?? 0), 0) : undefined,
    dryRun: runs[0]?.dryRun,
    validates: runs.every((run) => run.validates) || undefined,
    rondos: runs[0]?.rondos,
    verbose: runs.some((run) => run.verbose) || undefined,
    compares: runs[0]?.compares,
  };
}

/** Makes a function that is false for what another shard has said already. Only so much is remembered. */
function firstToSay(): (what: unknown, shard: ShardFile) => boolean {
  const said = new Map<number | bigint, ShardFile>();
  return (what, shard) => {
    const hash = Bun.hash(JSON.stringify(what));
    if (!said.has(hash) && said.size < 10_000) said.set(hash, shard);
    return (said.get(hash) ?? shard) === shard;
  };
}

/** The shard whose turn it is, among those that are still in this suite. What is not a row goes first. */
function withLowestRow(shards: readonly ShardFile[]): ShardFile | undefined {
  let lowest: ShardFile | undefined;
  let least = Number.POSITIVE_INFINITY;
  for (const shard of shards) {
    const { head } = shard;
    if (!head || head.type === "suite") continue;
    const number = head.type === "case" ? ((head.result.row ?? head.result.search)?.number ?? 0) : 0;
    if (number < least) [lowest, least] = [shard, number];
  }
  return lowest;
}

/** Puts one suite's cases from all the shards into the order, and under the names, that a single run gives them. */
class SuiteMerge {
  readonly #isNew = firstToSay();
  readonly #unique = uniqueNames();
  readonly #closing: CaseResult[] = [];
  #lastRow?: number;

  /** Gives the case if its turn is now. */
  add(result: CaseResult, shard: ShardFile): CaseResult | undefined {
    const dealt = result.row ?? result.search;
    if (dealt) this.#lastRow = dealt.number;
    if (dealt || (result.suite.columns.length === 0 && this.#lastRow === undefined)) return result;
    // What is left are the `before` and `after` steps. An isolated row has its own; otherwise every shard plays them.
    // In TAP, only the rerun command tells which row they followed.
    if (result.rerun?.endsWith(` --row ${this.#lastRow}`)) return this.#renamed(result);
    if (!this.#isNew([result.name, headline(result)], shard)) return undefined;
    if (this.#lastRow === undefined) return this.#renamed(result);
    this.#closing.push(result);
    return undefined;
  }

  /** The cases that follow the last row. */
  closing(): CaseResult[] {
    return this.#closing.map((result) => this.#renamed(result));
  }

  /** Each shard has numbered the cases of one name by itself. */
  #renamed(result: CaseResult): CaseResult {
    return { ...result, name: this.#unique(result.name.replace(/ \(\d+\)$/, "")) };
  }
}

/** The warnings of a suite that hold for the whole run, since no shard has refuted them. */
export function unrefuted(tentative: readonly TentativeWarnings[]): Problem[] {
  const refuted = new Set(tentative.flatMap(({ refuted }) => refuted.map(problemKey)));
  const warnings = distinctBy(
    tentative.flatMap(({ warnings }) => warnings),
    problemKey,
  );
  return warnings.filter((warning) => !refuted.has(problemKey(warning)));
}

function* confirmed(tentative: readonly TentativeWarnings[], suite: Suite): Generator<ShardEvent> {
  for (const problem of unrefuted(tentative)) {
    yield tentative[0]?.isStrict
      ? { type: "case", result: warningCase(problem, suite) }
      : { type: "notice", level: "warning", problem };
  }
}

/** Where the shards read different files or variables, no rerun can take their rows for its own. */
function commonSuite(suite: Suite, shards: readonly ShardFile[]): Suite {
  const isCommon = shards.every(({ head }) => head?.type === "suite" && head.suite.digest === suite.digest);
  return isCommon ? suite : { ...suite, digest: "mixed" };
}

/** Each shard has a panel of the noise in its own rows. */
function joinedPanels(panels: readonly Panel[]): Panel {
  const distinct = <T>(items: readonly T[]): T[] => distinctBy(items, JSON.stringify);
  const first = panels[0] as Panel;
  const data = isList(first.data) ? distinct(panels.flatMap((panel) => listOrEmpty(panel.data))) : first.data;
  return { ...first, rows: distinct(panels.flatMap(({ rows }) => rows)), data };
}

/** The events between `start` and `end`: suite by suite, and each suite's rows in order. */
export async function* mergedEvents(shards: readonly ShardFile[]): AsyncGenerator<ShardEvent> {
  const isNew = firstToSay();
  // An empty shard is nothing to warn of, where other shards have rows.
  const isIdle = ({ run }: ShardFile): boolean => run.expectedRows === 0;
  const allIdle = shards.every(isIdle);
  const panels = new Map<string, Panel[]>();
  const searches = new SearchTotals();
  for (let waiting = shards; waiting.length > 0; waiting = shards.filter((shard) => shard.head)) {
    const opening = waiting[0]?.head;
    const suite = opening?.type === "suite" ? commonSuite(opening.suite, waiting) : undefined;
    const merge = new SuiteMerge();
    const tentative: TentativeWarnings[] = [];
    const ends = new Map<ShardFile, boolean>();
    if (suite) yield { type: "suite", suite };
    for (const shard of waiting) await shard.advance();
    for (let shard = withLowestRow(shards); shard?.head; shard = withLowestRow(shards)) {
      const event = shard.head;
      if (event.type === "case") {
        const own = { ...event.result, suite: suite ?? event.result.suite };
        const result = shards.length === 1 ? own : merge.add(own, shard);
        if (result) yield { type: "case", result };
        searches.add(own);
      } else if (event.type === "tentative") tentative.push(event);
      else if (event.type === "suite-end") ends.set(shard, event.isWhole);
      else if (event.type === "panel" && shards.length > 1) panels.getOrInsert(event.panel.key, []).push(event.panel);
      else if (event.type === "server" || ((allIdle || !isIdle(shard)) && isNew(event, shard))) yield event;
      await shard.advance();
    }
    for (const result of merge.closing()) yield { type: "case", result };
    const hasAll = !missingShards(shards);
    if (suite && hasAll) yield* confirmed(tentative, suite);
    if (ends.size > 0) yield { type: "suite-end", isWhole: hasAll && shards.every((shard) => ends.get(shard)) };
  }
  // The figures of `fuzz` are added up anew, from the cases of all shards.
  const ofSearches = shards.length > 1 && searches.panel();
  if (ofSearches) panels.set(ofSearches.key, [ofSearches]);
  for (const parts of panels.values()) yield { type: "panel", panel: joinedPanels(parts) };
}

/** What the cases do not tell of how the shards ended. Ask once they are read. */
export function mergedEnding(shards: readonly ShardFile[]): MergedEnding {
  const summaries = shards.flatMap(({ summary }) => summary ?? []);
  // A shard without rows may pass alone, but it does not vouch for the others.
  const played = summaries.filter(({ counts }) => totalOf(counts) > 0);
  const isNew = firstToSay();
  const endings = shards.flatMap((shard): FatalError[] => {
    const { summary, file } = shard;
    if (!summary) return [badInput(cutOff(file))];
    const own = (): Problem[] => summary.stopped.filter((problem) => isNew(problem, shard));
    return summary.worstCode === Exit.ok ? [] : [new FatalError(summary.worstCode, own())];
  });
  const missing = missingShards(shards);
  if (missing) endings.push(badInput(missing));
  return {
    checked: (played.length > 0 ? played : summaries).some(({ checked }) => checked),
    worstCode: Math.max(Exit.ok, ...endings.map(({ exitCode }) => exitCode)) as ExitCode,
    stopped: endings.flatMap(({ problems }) => problems),
    durationMs: Math.max(0, ...summaries.map(({ durationMs }) => durationMs)),
  };
}
