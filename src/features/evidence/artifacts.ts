import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { RawEvent, Shard } from "../../base/event.ts";
import { type ArtifactPaths, type LogCopy, RESTART_MARK } from "../../base/evidence.ts";
import { asFatal, type FatalError } from "../../base/fatal.ts";
import type { JsonObject } from "../../base/json.ts";
import { lazy } from "../../base/lazy.ts";
import { formatBytes, LIMITS } from "../../base/limits.ts";
import { type CaseResult, isFailure } from "../../base/result.ts";
import type { Secrets } from "../../base/secrets/secrets.ts";
import { reasonOf } from "../../base/system/errno.ts";
import { withFileLock } from "../../base/system/files/file-lock.ts";
import { OwnedFolder } from "../../base/system/files/owned-folder.ts";
import { offerSpareFolder, type TempFolder, tempFolder } from "../../base/system/files/temp.ts";
import { listed } from "../../base/words.ts";
import type { CommandContext } from "../../run/context.ts";
import type { SuiteContext } from "../../run/hooks.ts";
import { caseFiles, type FailureFiles, stopFiles } from "./failure-files.ts";

const HELD_IN_MEMORY = 64 * 1024;

/**
 * One server's or service's log, in a private temporary file until the run ends. Only then are all secrets known: a
 * server may log a token before the reply from which a step captures it.
 */
class LogSpool implements LogCopy {
  #pending = "";
  #bytes = 0;
  #file?: string;
  /** Why it takes no more. */
  #ending?: string;

  constructor(
    /** Such as `server-default`. */
    readonly name: string,
    private readonly newFile: () => string,
    readonly close: () => void,
  ) {}

  get isEmpty(): boolean {
    return this.#bytes === 0;
  }

  readonly write = (lines: string): void => {
    if (this.#ending) return;
    this.#bytes += Buffer.byteLength(lines);
    if (this.#bytes > LIMITS.logBytes) this.#ending = `it passed the limit of ${formatBytes(LIMITS.logBytes)}`;
    else this.#pending += lines;
    if (this.#pending.length > HELD_IN_MEMORY) this.#flush();
  };

  masked(secrets: Secrets): string {
    const starts = ((this.#file ? readFileSync(this.#file, "utf8") : "") + this.#pending).split(RESTART_MARK);
    const text = starts.map((start) => secrets.maskLog(start)).join(RESTART_MARK);
    return this.#ending ? `${text}(Refrain kept no more of this log: ${this.#ending})\n` : text;
  }

  #flush(): void {
    try {
      const file = this.#file ?? this.newFile();
      appendFileSync(file, this.#pending);
      this.#file = file;
      this.#pending = "";
    } catch (error) {
      this.#ending = reasonOf(error);
    }
  }
}

/** For the name of a rondo, a server or a service. No other text of a user's gets into a file's name. */
function slug(text: string): string {
  return text.replace(/\W+/g, "-").slice(-60).replace(/^-|-$/g, "") || "rondo";
}

/** The folder that `--artifacts` names, for one run. A write that fails ends the run, as that of a report does. */
export class Artifacts {
  /** For each rondo's file, the path of its folder. */
  readonly #rondoFolders = new Map<string, string>();
  readonly #inUse = new Set<LogSpool>();
  /** The logs that belong to a failure, each with the path that it will have. */
  readonly #kept = new Map<LogSpool, string>();
  readonly #logNames = new Map<string, number>();
  #inUseAtStop: readonly LogCopy[] = [];
  #temp?: TempFolder;
  #spools = 0;
  #folder?: OwnedFolder;
  #opened?: Promise<void>;

  constructor(
    private readonly root: string,
    private readonly shard: Shard | undefined,
    private readonly run: CommandContext,
  ) {
    run.inputs.claim("--artifacts", root);
    offerSpareFolder(root);
    run.signal.addEventListener("abort", () => {
      this.#inUseAtStop = [...this.#inUse];
    });
  }

  /** Removes the evidence of earlier runs, once. `inputs` is the hash that all the shards of this run have. */
  open(inputs?: string): Promise<void> {
    this.#opened ??= this.#open(inputs);
    return this.#opened;
  }

  #openLog(kind: "server" | "service", name: string): LogCopy {
    const newFile = (): string => {
      this.#temp ??= tempFolder();
      return join(this.#temp.path, String(this.#spools++));
    };
    const log: LogSpool = new LogSpool(`${kind}-${slug(name)}`, newFile, () => this.#inUse.delete(log));
    this.#inUse.add(log);
    return log;
  }

  /** The same suite, whose programs' logs and failed cases are kept. */
  keptIn(suite: SuiteContext): SuiteContext {
    let cases = 0;
    const withArtifacts = (event: RawEvent): RawEvent => {
      if (event.type !== "case") return event;
      const { result } = event;
      const isAfter = suite.selection.rondo.table && result.name === "after";
      cases++;
      const label = result.row ? `row-${result.row.number}` : isAfter ? "after" : `case-${cases}`;
      return isFailure(result) ? { ...event, result: { ...result, artifacts: this.#keep(result, label) } } : event;
    };
    return {
      ...suite,
      emit: (event) => suite.emit(withArtifacts(event)),
      openLog: (kind, name) => this.#openLog(kind, name),
    };
  }

  /** Writes the files of a failed case. `label` names its folder, and holds only letters, digits and dashes. */
  #keep(result: CaseResult, label: string): ArtifactPaths | undefined {
    return this.#writing((folder) => {
      const { file } = result.suite;
      const name = slug(file.replace(/(?:\.rondo)?\.ya?ml$/i, ""));
      const parent = this.#rondoFolders.getOrInsertComputed(file, () => folder.makeFolder(this.#prefix() + name));
      return this.#write(folder, folder.makeFolder(`${parent}/${label}`), parent, caseFiles(result, this.run.secrets));
    });
  }

  /** Call it once every server has stopped. Writes the logs, and what there is of a run that ended early. */
  async close(): Promise<void> {
    await this.open().catch((error) => this.run.abort(asFatal(error)));
    const { signal, secrets, notify } = this.run;
    this.#writing((folder) => {
      const stop = stopFiles((signal.reason as FatalError | undefined)?.problems ?? [], secrets);
      const logs = [...stop.logs, ...this.#inUseAtStop];
      if (logs.length > 0 || stop.hasCalls) {
        const path = folder.makeFolder(`${this.#prefix()}stopped`);
        this.#write(folder, path, path, { ...stop, logs });
        notify("note", { message: `the run ended early, and its evidence is in ${join(this.root, path)}` });
      }
      for (const [log, path] of this.#kept) if (!log.isEmpty) folder.write(path, log.masked(secrets));
    });
    this.#temp?.remove();
  }

  get #shardName(): string | undefined {
    return this.shard && `shard-${this.shard.index}-of-${this.shard.count}`;
  }

  /** Each shard has a folder of its own, so that those of several machines can be copied into one. */
  readonly #prefix = lazy((): string => (this.#shardName ? `${this.#folder?.makeFolder(this.#shardName)}/` : ""));

  async #open(inputs: string | undefined): Promise<void> {
    const { root, shard, run } = this;
    const folder = new OwnedFolder(root, { name: this.#shardName, shards: shard?.count, inputs } as JsonObject);
    const isFellowShard = (other: JsonObject): boolean =>
      shard !== undefined &&
      other.shards === shard.count &&
      other.name !== this.#shardName &&
      (inputs === undefined || other.inputs === inputs);
    const needed = run.inputs.realPaths();
    const left = await withFileLock(join(root, "index"), () => folder.clear((other) => !isFellowShard(other), needed));
    this.#folder = folder;
    if (left.length === 0) return;
    run.notify("note", {
      message: `an earlier run's evidence stays, since it was changed or this run reads it: ${listed(left)}`,
      hint: `move it out of ${root}`,
    });
  }

  #write(folder: OwnedFolder, path: string, logsIn: string, { files, logs }: FailureFiles): ArtifactPaths {
    const paths: string[] = [];
    for (const [name, content] of files) {
      folder.write(`${path}/${name}`, content);
      paths.push(`${path}/${name}`);
    }
    for (const log of new Set(logs as LogSpool[])) {
      const logPath = this.#kept.getOrInsertComputed(log, () => this.#freeLogPath(`${logsIn}/${log.name}`));
      if (!log.isEmpty) paths.push(logPath);
    }
    return { folder: join(this.root, path), files: paths.map((file) => join(this.root, file)) };
  }

  /** A slug has no dot, and some file systems ignore case. */
  #freeLogPath(stem: string): string {
    const number = (this.#logNames.get(stem.toLowerCase()) ?? 0) + 1;
    this.#logNames.set(stem.toLowerCase(), number);
    return number === 1 ? `${stem}.log` : `${stem}.${number}.log`;
  }

  #writing<T>(write: (folder: OwnedFolder) => T): T | undefined {
    try {
      return this.#folder && write(this.#folder);
    } catch (error) {
      this.#folder = undefined;
      this.run.abort(asFatal(error));
      return undefined;
    }
  }
}
