import type { RunEvent, RunInfo, Summary } from "../model/event.ts";
import { badInput } from "../model/fatal.ts";
import type { Problem } from "../model/problem.ts";
import { listed } from "../model/words.ts";
import { readTap } from "./read-tap.ts";

export type ShardEvent = Exclude<RunEvent, { type: "end" }>;

/** One TAP file, read an event at a time. */
export class ShardFile {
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

export function cutOff(file: string): Problem {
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

export function missingShards(shards: readonly ShardFile[]): Problem | undefined {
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
