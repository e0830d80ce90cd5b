import {
  accessSync,
  appendFileSync,
  constants,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmdirSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { join, resolve } from "node:path";
import { isObject, type Json, type JsonObject, listOrEmpty, tryParseJson } from "../../json.ts";
import { cannotWrite, errorCode } from "../errno.ts";
import { resolveLinks } from "./links.ts";

const INDEX_NAME = /^refrain-artifacts[\w-]*\.jsonl$/;
const INDEX_MARK = "written by Refrain, and removed by its next run";
/** The only names that we give, so that no entry of an index can lead out of its folder. */
const OWN_PATH = /^[\w-][\w.-]*(?:\/[\w-][\w.-]*)*$/;

const hashOf = (content: string | Uint8Array): string => Bun.CryptoHasher.hash("sha256", content, "hex");

/** Calls `create` with `name`, `name-2` and so on, and gives the first that was free. */
function firstFree(name: string, create: (candidate: string) => void, from = 1): [name: string, number: number] {
  for (let number = from; ; number++) {
    const candidate = number === 1 ? name : `${name}-${number}`;
    try {
      create(candidate);
      return [candidate, number];
    } catch (error) {
      if (errorCode(error) !== "EEXIST") throw error;
    }
  }
}

/**
 * Our files in a folder that may hold other people's. Nothing is ever written over. An index lists each file with its
 * hash, and a later run removes only what is listed and unchanged. Paths are relative to the folder, with `/`.
 */
export class OwnedFolder {
  readonly #lastNumbers = new Map<string, number>();
  #index?: string;

  /** `run` heads the index. Its `name`, made of letters, digits and dashes, tells apart runs that share the folder. */
  constructor(
    readonly root: string,
    private readonly run: JsonObject & { readonly name?: string },
  ) {
    this.#attempt("", () => {
      mkdirSync(resolve(root), { recursive: true });
      accessSync(root, constants.W_OK);
    });
  }

  /** Removes what earlier runs wrote. Gives the files that have to stay, since they were changed or are `needed`. */
  clear(isEarlier: (run: JsonObject) => boolean, needed: ReadonlySet<string>): string[] {
    return this.#attempt("", () =>
      readdirSync(this.root, { withFileTypes: true })
        .filter((entry) => entry.isFile() && INDEX_NAME.test(entry.name))
        .flatMap(({ name }) => this.#clearIndex(resolve(this.root, name), isEarlier, needed)),
    );
  }

  /** Makes a new folder, with a number behind its name if that is taken, and gives its path. */
  makeFolder(wanted: string): string {
    return this.#attempt(wanted, () => {
      const from = (this.#lastNumbers.get(wanted) ?? 0) + 1;
      const [path, number] = firstFree(wanted, (candidate) => mkdirSync(join(this.root, candidate)), from);
      if (number > 1) this.#lastNumbers.set(wanted, number);
      this.#list([path]);
      return path;
    });
  }

  /** A file is listed first, so that a run which is killed leaves no file that the next would take for a user's. */
  write(path: string, content: string | Uint8Array): void {
    this.#attempt(path, () => {
      this.#list([path, hashOf(content)]);
      writeFileSync(resolve(this.root, path), content, { flag: "wx" });
    });
  }

  #list(entry: readonly string[]): void {
    const fileOf = (name: string): string => resolve(this.root, `${name}.jsonl`);
    const start = (name: string): void =>
      writeFileSync(fileOf(name), `${JSON.stringify({ files: INDEX_MARK, ...this.run })}\n`, { flag: "wx" });
    this.#index ??= fileOf(firstFree(["refrain-artifacts", this.run.name].filter(Boolean).join("-"), start)[0]);
    appendFileSync(this.#index, `${JSON.stringify(entry)}\n`);
  }

  #clearIndex(index: string, isEarlier: (run: JsonObject) => boolean, needed: ReadonlySet<string>): string[] {
    const [run, ...entries] = readFileSync(index, "utf8").split("\n").map(tryParseJson);
    if (!isObject(run) || run.files !== INDEX_MARK || !isEarlier(run)) return [];
    const root = resolveLinks(this.root);
    // Last to first, so that a folder's turn comes after that of its files.
    const left = entries
      .map(listOrEmpty)
      .reverse()
      .filter(
        ([path, hash]) => typeof path === "string" && OWN_PATH.test(path) && stays(join(root, path), hash, needed),
      )
      .reverse();
    const files = left.filter(([, hash]) => hash !== undefined).map(([path]) => join(this.root, path as string));
    if (files.length === 0) rmSync(index);
    else writeFileSync(index, [run, ...left].map((line) => `${JSON.stringify(line)}\n`).join(""));
    return files;
  }

  #attempt<T>(path: string, work: () => T): T {
    try {
      return work();
    } catch (error) {
      throw cannotWrite(
        join(this.root, path),
        errorCode(error) === "EEXIST" ? new Error("a file has that name") : error,
      );
    }
  }
}

/** Removes a file that is as we wrote it, or a folder that is empty. Says whether it is still there. */
function stays(path: string, hash: Json | undefined, needed: ReadonlySet<string>): boolean {
  try {
    // What a link leads to is not ours.
    if (resolveLinks(path) !== path) return false;
    if (hash === undefined) rmdirSync(path);
    else if (!needed.has(path) && lstatSync(path).isFile() && hashOf(readFileSync(path)) === hash) rmSync(path);
    else return true;
    return false;
  } catch (error) {
    return errorCode(error) !== "ENOENT" && errorCode(error) !== "ENOTDIR";
  }
}
