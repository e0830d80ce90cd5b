import { type CommandLine, type Flag, flagWords, wrongValue } from "../../base/command-line.ts";
import type { Shard } from "../../base/event.ts";
import { type Json, mapStrings, textOf } from "../../base/json.ts";
import type { Row } from "../../base/row.ts";
import type { Secrets } from "../../base/secrets/secrets.ts";
import { type Rondo, scopeOf } from "../../rondo/rondo.ts";
import { numberOf, type RowTest, rowCountOf, type Scanner } from "../../rondo/scan.ts";
import { secretNamesOf } from "../../rondo/secrets.ts";
import { sparedRowsCall } from "../../rondo/select.ts";
import type { RunOptions } from "../../run/options.ts";
import type { Feature } from "../feature.ts";

export const SHARD: Flag = { name: "shard", value: "I/N", task: "speed", help: "Every Nth row, starting at row I" };

/** Undefined without the flag, and where its value is wrong. */
export function shardIn(line: CommandLine): Shard | undefined {
  const [, index, count] = (/^([1-9]\d{0,8})\/([1-9]\d{0,8})$/.exec(line.value(SHARD) ?? "") ?? []).map(Number);
  return index && count && index <= count ? { index, count } : undefined;
}

export function shardOf(line: CommandLine): Shard | undefined {
  const [shard, text] = [shardIn(line), line.value(SHARD)];
  if (shard || text === undefined) return shard;
  throw wrongValue(SHARD, text, "I/N with I from 1 to N, such as 2/4");
}

/** Whether the row, scenario or tool with this number, counting from 1, is dealt to the shard. */
export function isDealtTo(shard: Shard | undefined, number: number): boolean {
  return !shard || (number - 1) % shard.count === shard.index - 1;
}

export const hashOf = (value: unknown): string => Bun.hash(JSON.stringify(value)).toString(16);

/** The folder of the checkout, and a local port, differ between machines. */
function portable(word: string): string {
  return word.replaceAll(process.cwd(), ".").replace(/(?<=\/\/(?:localhost|127\.0\.0\.1|\[::1\])):\d+/, "");
}

function serverWords(rondo: Rondo): string[] {
  const scope = scopeOf(rondo);
  return [...rondo.servers.values()].flatMap(({ command, args, url }) => [
    command?.renderOrSource(scope) ?? "",
    ...args.map(({ source }) => source),
    url?.renderOrSource(scope) ?? "",
  ]);
}

/** A hash of all that decides which rows run, and how they are judged. Only reports that share it may be merged. */
export class InputsHash {
  readonly #parts: Json[] = [];

  constructor(private readonly secrets: Secrets) {}

  /** Text is masked before it is hashed, since a short secret can be found from its hash. */
  scan(rondo: Rondo): Scanner {
    const { plan, layers, table, usage } = rondo;
    const mayHoldSecrets = table && (this.secrets.hasGiven || secretNamesOf(plan, layers, usage.asked).length > 0);
    let digest = mayHoldSecrets ? hashOf(rondo.suite.columns) : (table?.digest ?? "");
    const visit = (row: Row | undefined): void => {
      digest = hashOf([digest, this.secrets.mask(JSON.stringify(row?.cells))]);
    };
    const texts = plan.sources.map(({ text }) => text.replaceAll("\r\n", "\n"));
    const given = [...layers.overrides].map(([name, { value }]) => [name, textOf(value)]);
    return {
      visit: mayHoldSecrets ? visit : undefined,
      end: () => void this.#parts.push([texts, given, serverWords(rondo).map(portable), digest]),
    };
  }

  /** Call it once the rondos have been scanned. */
  of({ matrix = [], tags, skipTags, rows, where = "", grep, dryRun }: RunOptions, flags: readonly string[]): string {
    const texts = mapStrings([this.#parts, matrix, where, flags.map(portable)], (text) => this.secrets.mask(text));
    return hashOf([texts, tags, skipTags, rows, grep && this.secrets.mask(grep), dryRun]);
  }
}

export const shards: Feature = {
  flags: [SHARD],
  hooks({ line, options, run }) {
    const shard = shardOf(line);
    const hash = new InputsHash(run.secrets);
    let dealt = 0;
    return {
      scan(rondo) {
        // Rows are dealt on from one rondo to the next.
        const offset = dealt;
        dealt += rowCountOf(rondo);
        const spares: RowTest = (row) => !isDealtTo(shard, offset + (row?.scenario?.number ?? numberOf(row)));
        return { ...hash.scan(rondo), spares: shard && spares };
      },
      async aroundSuites({ selections, info }, play) {
        const inputs = hash.of(
          options,
          flagWords(
            line,
            line.flags.filter(({ judges }) => judges),
          ),
        );
        if (shard && info.expectedRows === 0) run.notify("note", { message: "this shard has no rows" });
        await play({ selections, info: { inputs, shard, ...info } });
        if (shard && !run.isPassing() && !run.hasFailed() && (await sparedRowsCall(selections)))
          run.emit({ type: "partial" });
      },
    };
  },
};
