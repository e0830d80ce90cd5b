import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { basename, dirname, relative, sep } from "node:path";
import { parse } from "yaml";
import { addNew } from "../../../base/collections.ts";
import { badInput } from "../../../base/fatal.ts";
import {
  isObject,
  type Json,
  type JsonObject,
  listOrEmpty,
  member,
  sortedJson,
  textsIn,
  tryParseJson,
} from "../../../base/json.ts";
import { MaskedOutput } from "../../../base/secrets/masked-output.ts";
import { reasonOf } from "../../../base/system/errno.ts";
import { withFileLock } from "../../../base/system/files/file-lock.ts";
import { quoteCommand, splitCommand } from "../../../base/system/process/shell.ts";
import { counted } from "../../../base/words.ts";
import { serverFromWords } from "../../../mcp/lookup.ts";
import { columnsOf, type Rondo } from "../../../rondo/rondo.ts";
import { textNode } from "../../../rondo/write.ts";
import type { Run } from "../../../run/context.ts";
import type { PlayContext } from "../../../run/hooks.ts";
import { headerNotes, maskedWordNotes, starterHeaders, starterServer } from "../../init/starter.ts";
import { type FuzzOptions, HANG_MS } from "../options.ts";
import type { Search } from "../search.ts";
import { foundRondoText, refuseTakenColumns, rowsOf, sealIn } from "./rondo-text.ts";

function textOf(file: string): string {
  try {
    return existsSync(file) ? readFileSync(file, "utf8") : "";
  } catch (error) {
    throw badInput({ message: `cannot read ${file}: ${reasonOf(error)}` });
  }
}

/** Whether a rondo reads this table and checks `graceful`, as one of ours does whose first line was edited away. */
function playsFindings(text: string, table: string): boolean {
  try {
    const rondo: Json = parse(text, { logLevel: "silent" });
    const tables = textsIn(member(rondo, "data") ?? []).map((path) => basename(path));
    return tables.includes(basename(table)) && textsIn(rondo).includes("graceful");
  } catch {
    // An alias leads nowhere, or back to itself.
    return false;
  }
}

/** Two rows that hold the same call to the same checks are one, whatever was said of them. */
function identityOf(row: JsonObject): string {
  const cells = ["on_server", "tool", "args", "must_refuse", "api_failure", "free_of", "is_repeat"].map(
    (column) => row[column] || "",
  );
  const others = [row.first, row.together].map((calls) => listOrEmpty(calls).map((call) => member(call, "tool") ?? ""));
  return sortedJson([cells, others]);
}

/** What `--out` writes: a rondo, and beside it a table that only grows. */
export class FoundFiles {
  readonly #table: string;

  /** Throws if either file would take the place of something else. */
  constructor(
    private readonly file: string,
    private readonly rondo: Rondo,
    private readonly options: FuzzOptions,
    private readonly run: Run,
  ) {
    if (!/\.ya?ml$/i.test(file))
      throw badInput({ message: `--out names a rondo, and "${file}" does not end in .yaml` });
    this.#table = file.replace(/(\.rondo)?\.ya?ml$/i, ".jsonl");
    const own = [file, this.#table];
    for (const path of own) run.inputs.refuse("--out", path);
    run.inputs.add(...own);
    const text = textOf(file);
    if (text.trim() !== "" && !sealIn(text).seal && !playsFindings(text, this.#table))
      throw badInput({
        message: `--out would overwrite ${file}, which fuzz did not write`,
        hint: "choose another name",
      });
    this.#rowsIn(textOf(this.#table));
    refuseTakenColumns(rondo);
  }

  async write(searches: readonly Search[], context: PlayContext, isStrict: boolean): Promise<void> {
    const { run, file } = this;
    const found = await rowsOf(searches, this.rondo, context, isStrict);
    if (found.length === 0) {
      if (!run.signal.aborted && searches.length > 0)
        run.notify("note", { message: `nothing was found, so ${file} was not written` });
      return;
    }
    mkdirSync(dirname(file), { recursive: true });
    // Shards that run side by side add to one table.
    const added = await withFileLock(this.#table, () => this.#add(found));
    const { keyFlags, serverFlags } = this.options;
    const flags = this.#givesServer ? keyFlags : [...keyFlags, ...serverFlags];
    run.notify("note", {
      message: `added ${counted(added, "row")} to ${this.#table}`,
      hint: quoteCommand(["refrain", "play", file, ...flags.map((word) => run.secrets.mask(word))]),
    });
  }

  /** Whether the server came from `--server` alone. */
  get #givesServer(): boolean {
    return this.options.server !== undefined && this.rondo.plan.servers.size === 0;
  }

  #rowsIn(text: string): JsonObject[] {
    return text
      .replace(/^\ufeff/, "")
      .split("\n")
      .flatMap((line, index) => {
        const row = tryParseJson(line);
        if (line.trim() === "") return [];
        if (isObject(row) && typeof row.tool === "string" && typeof row.kind === "string") return [row];
        const place = { file: this.#table, line: index + 1 };
        throw badInput({
          message: `--out would add to ${this.#table}, but this line is no finding`,
          place,
          hint: "mend the line, or choose another name",
        });
      });
  }

  #add(found: readonly JsonObject[]): number {
    const text = textOf(this.#table);
    const old = this.#rowsIn(text);
    const known = new Set(old.map(identityOf));
    const fresh = found.filter((row) => addNew(known, identityOf(row)));
    const start = text === "" || text.endsWith("\n") ? text : `${text}\n`;
    const output = new MaskedOutput(this.run.secrets);
    output.writeFile(this.#table, fresh, (rows) => start + rows.map((row) => `${JSON.stringify(row)}\n`).join(""));
    this.#writeRondo([...old, ...fresh], output);
    return fresh.length;
  }

  #writeRondo(rows: readonly JsonObject[], output: MaskedOutput): void {
    const { file, options, rondo, run } = this;
    const [lender] = rondo.plan.sources;
    const words = this.#givesServer ? splitCommand(options.server as string) : undefined;
    const server = words && {
      words,
      settings: serverFromWords(words),
      headers: starterHeaders(options.headers ?? new Map()),
    };
    const textFor = (masked: typeof server): string =>
      foundRondoText({
        setting: {
          borrows: lender && textNode(relative(dirname(file), lender.file).replaceAll(sep, "/")),
          server: masked && starterServer(masked.words, masked.settings, masked.headers, file),
        },
        table: textNode(basename(this.#table)),
        rows,
        lentKeys: [...rondo.plan.keys.keys(), ...rondo.layers.overrides.keys(), ...columnsOf(rondo)],
        timeoutMs: options.timeoutMs ?? HANG_MS,
        hasSecrets: rondo.plan.secrets.length > 0 || rondo.secretCaptures.size > 0,
        hasApis: rondo.plan.apis.size > 0,
      });
    const old = textOf(file);
    const { seal, isIntact } = sealIn(old);
    if (isIntact || old.trim() === "") output.writeFile(file, server, textFor);
    else if (seal !== sealIn(textFor(server)).seal)
      run.notify("note", {
        message: `${file} has been edited, and was left as it is`,
        hint: "if the new rows need more, remove it and fuzz again",
      });
    for (const note of maskedWordNotes(output.masked(words ?? []), file)) run.notify("warning", note);
    for (const note of server ? headerNotes(server.headers, file, server.settings.url === words[0]) : [])
      run.notify("note", note);
  }
}
