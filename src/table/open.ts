import type { Notify } from "../base/event.ts";
import { badInput, FatalError } from "../base/fatal.ts";
import { formatBytes, LIMITS } from "../base/limits.ts";
import type { Problem } from "../base/problem.ts";
import type { Row } from "../base/row.ts";
import { credentialNamesIn, isCredentialName } from "../base/secrets/credentials.ts";
import { counted } from "../base/words.ts";
import { delimiterOf } from "./csv/cells.ts";
import { type CsvReader, csvReader } from "./csv/read.ts";
import { arrayItems, jsonReader, lineItems } from "./json.ts";
import type { TableOptions, TableReader } from "./reader.ts";
import { openSource, type TableSource, type TableText, tableText } from "./source.ts";
import { type Table, type TableFile, TableProfile } from "./table.ts";
import { isWorkbook } from "./xlsx/detect.ts";

type Format = "csv" | "array" | "lines";
type FileReader = TableReader & Pick<TableFile, "layout">;

async function formatOf(text: TableText): Promise<Format> {
  if (/\.[ct]sv$/i.test(text.file)) return "csv";
  if (/\.json$/i.test(text.file)) return "array";
  if (/\.(?:jsonl|ndjson)$/i.test(text.file)) return "lines";
  let blank = 0;
  for await (const piece of text.pieces()) {
    const first = piece.trimStart()[0];
    if (first !== undefined) return first === "[" ? "array" : first === "{" ? "lines" : "csv";
    blank += piece.length;
    if (blank > LIMITS.rowBytes) break;
  }
  return "csv";
}

async function checkArraySize(source: TableSource): Promise<void> {
  const beyond = await source.read(LIMITS.jsonArrayBytes, 1);
  if (beyond.length === 0) return;
  throw badInput({
    message: `the JSON array is larger than the limit of ${formatBytes(LIMITS.jsonArrayBytes)}`,
    place: { file: source.name },
    hint: "use JSON Lines, one object on each line, which has no limit",
  });
}

function paddingWarning({ firstPadded, paddedCount }: TableProfile, names: readonly string[]): Problem | undefined {
  if (!firstPadded) return undefined;
  return {
    message: `${counted(paddedCount, "cell has", "cells have")} outer spaces, first in column "${names[firstPadded.column]}"`,
    place: firstPadded.place,
    facts: [["cell", `"${firstPadded.value}"`]],
    hint: "cells are never trimmed, so remove the spaces unless they are part of the test",
  };
}

async function* filledBatches(reader: TableReader): AsyncGenerator<readonly Row[]> {
  for await (const rows of reader.rows()) if (rows.length > 0) yield rows;
}

async function textReader(source: TableSource, options: TableOptions): Promise<FileReader> {
  const { encoding } = options;
  const delimiter = options.delimiter === undefined ? undefined : delimiterOf(options.delimiter, "--delimiter");
  const text = tableText(source, encoding);
  const format = await formatOf(text);
  if (format === "array") await checkArraySize(source);
  const reader =
    format === "csv"
      ? await csvReader(text, { ...options, delimiter })
      : jsonReader(text, format === "array" ? arrayItems : lineItems);
  return {
    ...reader,
    layout: { text, format: format === "csv" ? (reader as CsvReader).header : format },
    digest: (): string => Bun.hash(JSON.stringify([text.digest(), encoding, delimiter])).toString(16),
  };
}

/** Until a table has been read, the secrets in it are not known and cannot be masked, so its cells are left out. */
function withoutCells(problem: Problem, names: readonly string[], { hasSecrets }: TableOptions): Problem {
  const { place } = problem;
  const named = [...names, ...credentialNamesIn(place?.excerpt ?? "")];
  if (!hasSecrets && !named.some((name) => isCredentialName("key", name))) return problem;
  return { ...problem, place: place && { ...place, excerpt: undefined }, facts: undefined };
}

/** Checks the whole table at `path`, or on standard input for `-`. */
export async function openTable(path: string, options: TableOptions): Promise<Table> {
  const source = await openSource(path, options.signal);
  const profile = new TableProfile();
  let reader: FileReader | undefined;
  const sheet = (): string | undefined => (options.showsSheet ? (reader ?? options).sheet : undefined);
  const inSheet = ({ place, ...rest }: Problem): Problem =>
    place?.line === undefined ? { ...rest, place } : { ...rest, place: { sheet: sheet(), ...place } };
  const shown = (problem: Problem): Problem => withoutCells(inSheet(problem), reader?.names() ?? [], options);
  const notify: Notify = (level, problem) => options.notify(level, inSheet(problem));
  try {
    reader = (await isWorkbook(source))
      ? await (await import("./xlsx/read.ts")).sheetReader(source, { ...options, notify })
      : await textReader(source, options);
    for await (const rows of reader.rows()) profile.add(rows);
  } catch (error) {
    const isOfTable = error instanceof FatalError && !options.signal?.aborted;
    throw isOfTable ? new FatalError(error.exitCode, error.problems.map(shown)) : error;
  }
  const warning = paddingWarning(profile, reader.names());
  if (warning) options.notify("warning", shown(warning));
  return {
    name: source.name,
    columns: profile.columns(reader.names(), reader.dialect),
    files: [{ file: source.name, sheet: sheet(), dialect: reader.dialect, layout: reader.layout }],
    rowCount: profile.rowCount,
    digest: reader.digest(),
    rows: (): AsyncIterable<readonly Row[]> => filledBatches(reader),
  };
}
