// Reads a HAR file, and finds the entry that answers a request.

import { readFileSync, statSync } from "node:fs";
import { dirname, relative, sep } from "node:path";
import * as z from "zod/mini";
import { badInput, type FatalError } from "../base/fatal.ts";
import type { Json, JsonObject, JsonPath } from "../base/json.ts";
import { isList, isObject, sortedJson, textOf, tryParseJson, withPlainNumbers } from "../base/json.ts";
import { formatBytes, LIMITS } from "../base/limits.ts";
import { ProblemError, problemsIn } from "../base/problem.ts";
import type { Secrets } from "../base/secrets/secrets.ts";
import { reasonOf } from "../base/system/errno.ts";
import { listed } from "../base/words.ts";
import { formatPath } from "../language/query/json-path.ts";
import type { ApiRequest } from "../steps/checks/api-request.ts";
import { parametersOf, requestLine, segmentsOf } from "../steps/checks/api-request.ts";
import { differences } from "../steps/checks/json-match.ts";
import { comparable } from "./comparable.ts";
import type { Api, ApiPlan, ApiResponse } from "./routes.ts";
import { isValidHeader, recordingFileOf } from "./routes.ts";
import type { PlayedRondo, Traffic } from "./traffic.ts";
import { requestOf } from "./wire.ts";

/** Stands in a recording for a credential in a request, and for any known secret. It is safe in a URL. */
export const HIDDEN = "stand-in-secret";

const PHASES = ["start", "before", "row", "after"] as const;
const pairs = z.array(z.object({ name: z.string(), value: z.optional(z.string()) }));

/** What Refrain adds to an entry. */
const markSchema = z.object({
  /** Its file, from the recording's folder. */
  rondo: z.string(),
  table: z.optional(z.string()),
  api: z.string(),
  phase: z.enum(PHASES),
  row: z.optional(z.number()),
  /** A hash of the row's cells, which finds the row again after it has moved. */
  cells: z.optional(z.string()),
  step: z.string(),
  order: z.number(),
});

const entrySchema = z.looseObject({
  request: z.looseObject({
    method: z.string(),
    url: z.string(),
    postData: z.nullish(
      z.looseObject({ mimeType: z.optional(z.string()), text: z.optional(z.string()), params: z.optional(pairs) }),
    ),
  }),
  response: z.looseObject({
    status: z.number(),
    headers: z.optional(pairs),
    content: z.optional(
      z.looseObject({
        size: z.optional(z.number()),
        mimeType: z.optional(z.string()),
        text: z.nullish(z.string()),
        encoding: z.nullish(z.string()),
      }),
    ),
  }),
  _refrain: z.optional(markSchema),
});

const harSchema = z.looseObject({ log: z.looseObject({ entries: z.array(entrySchema) }) });

export type Mark = z.infer<typeof markSchema>;
export type HarEntry = z.infer<typeof entrySchema>;
export type Har = z.infer<typeof harSchema>;

/** These belong to one connection or one encoding, or hold a cookie. */
export const UNSTORED_HEADER: RegExp =
  /^(?::.*|connection|keep-alive|transfer-encoding|content-(?:length|encoding)|set-cookie2?|date|upgrade|alt-svc)$/i;

/** Undefined where there is no such file. Throws a FatalError for one that is no HAR. */
export function readHar(file: string): Har | undefined {
  const refuse = (why: string): FatalError =>
    badInput({ message: `cannot read the recording: ${why}`, place: { file } });
  const size = statSync(file, { throwIfNoEntry: false })?.size;
  if (size === undefined) return undefined;
  if (size > LIMITS.recordingBytes) throw refuse(`it is past the limit of ${formatBytes(LIMITS.recordingBytes)}`);
  let text: string;
  try {
    text = new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(file));
  } catch (error) {
    throw refuse(error instanceof TypeError ? "it is not UTF-8" : reasonOf(error));
  }
  const data = tryParseJson(text);
  // The parser's own words would quote the file, which may hold credentials.
  if (data === undefined) throw refuse(/^<{7} /m.test(text) ? "it holds a merge conflict" : "it is not JSON");
  const [issue] = harSchema.safeParse(withPlainNumbers(data)).error?.issues ?? [];
  if (issue)
    throw refuse(`it is no HAR 1.2 file, since ${formatPath(issue.path as JsonPath) || "log"} is missing or wrong`);
  return withPlainNumbers(data) as Har;
}

export function withoutSecrets<T extends Json>(value: T, secrets: Secrets): T {
  if (secrets.isEmpty || value === null || typeof value === "boolean") return value;
  if (isList(value)) return value.map((item) => withoutSecrets(item, secrets)) as Json as T;
  if (isObject(value))
    return Object.fromEntries(Object.entries(value).map((pair) => withoutSecrets(pair, secrets))) as T;
  const hidden = secrets.replace(textOf(value), () => HIDDEN);
  return hidden === textOf(value) ? value : (hidden as T);
}

/** A request as a recording holds it. */
export function storedRequest(request: ApiRequest, { plan }: Api, secrets: Secrets): JsonObject {
  return withoutSecrets(comparable(request, plan.ignore, HIDDEN), secrets);
}

/** The same for requests that one entry answers. */
export function keyOf(request: ApiRequest, api: Api, secrets: Secrets): string {
  return sortedJson({
    ...storedRequest({ ...request, path: "" }, api, secrets),
    path: withoutSecrets(segmentsOf(request.path), secrets),
  });
}

/** `prefix` is the part of the entry's path that the fake API does not see. */
export async function requestIn(
  { request: { method, url, postData } }: HarEntry,
  api: Api,
  prefix = "",
): Promise<ApiRequest> {
  const whole = url.replace(/^\w+:\/\/[^/?#]*|#.*$/g, "") || "/";
  const target = whole.startsWith(`${prefix}/`) ? whole.slice(prefix.length) : whole;
  const params = postData?.params?.map(({ name, value = "" }): [string, string] => [name, value]);
  const headers = { "content-type": postData?.mimeType ?? "" };
  const request = await requestOf(api.name, method.toUpperCase(), target, headers, Buffer.from(postData?.text ?? ""));
  return !postData?.text && params?.length ? { ...request, form: parametersOf(params) } : request;
}

/** A rondo tells another story with each table that it is given. Neither name rests on the current folder. */
export function storyOf({ plan, table }: PlayedRondo, file: string): Pick<Mark, "rondo" | "table"> {
  const rondo = relative(dirname(file), plan.file).replaceAll(sep, "/");
  return { rondo, ...(table && { table: table.name.replace(/\S*[/\\]/g, "") }) };
}

export const storyKey = ({ rondo, table = "" }: Pick<Mark, "rondo" | "table">): string => `${rondo}\n${table}`;

export function markOf({ position, order }: Traffic, api: Api, file: string, secrets: Secrets): Mark {
  const { phase, row, step } = position;
  const cells =
    row &&
    Bun.CryptoHasher.hash(
      "sha256",
      JSON.stringify(
        withoutSecrets(
          row.cells.map((cell) => cell ?? null),
          secrets,
        ),
      ),
      "hex",
    );
  return {
    ...storyOf(position.rondo, file),
    api: api.name,
    phase,
    row: row?.number,
    cells: cells?.slice(0, 12),
    step: withoutSecrets(step, secrets),
    order,
  };
}

/** In the order of a run. */
export function compareMarks(left: Mark, right: Mark): number {
  const rowOf = ({ row, phase }: Mark): number => row ?? (phase === "after" ? Number.MAX_SAFE_INTEGER : 0);
  return (
    rowOf(left) - rowOf(right) || PHASES.indexOf(left.phase) - PHASES.indexOf(right.phase) || left.order - right.order
  );
}

/** The same for the entries of one request in one step. */
export function slotOf({ phase, row, cells, step }: Mark, key: string): string {
  return `${phase} ${row} ${cells} ${step}\n${key}`;
}

interface Stored {
  readonly entry: HarEntry;
  readonly request: ApiRequest;
  readonly key: string;
}

const markIn = ({ entry }: Stored): Mark => entry._refrain as Mark;

/** The entries that one rondo has recorded with one table. */
class Story {
  readonly #bySlot: ReadonlyMap<string, readonly Stored[]>;
  readonly #byKey: ReadonlyMap<string, readonly Stored[]>;
  readonly #cellsByRow: ReadonlyMap<number | undefined, string | undefined>;
  readonly #rowsByCells = new Map<string | undefined, Set<number | undefined>>();

  constructor(stored: readonly Stored[]) {
    const inOrder = stored.toSorted((left, right) => compareMarks(markIn(left), markIn(right)));
    this.#bySlot = Map.groupBy(inOrder, (each) => slotOf(markIn(each), each.key));
    this.#cellsByRow = new Map(inOrder.map(markIn).map(({ row, cells }) => [row, cells]));
    this.#byKey = Map.groupBy(inOrder, ({ key }) => key);
    for (const { cells, row } of inOrder.map(markIn))
      this.#rowsByCells.getOrInsertComputed(cells, () => new Set()).add(row);
  }

  /** The entry of the same row and step, or else the nearest earlier one. With `mayBeLater`, any is better than none. */
  find(key: string, now: Mark, traffic: Traffic, mayBeLater: boolean): Stored | undefined {
    const mark = { ...now, ...this.#recordedRow(now) };
    const own = this.#bySlot.get(slotOf(mark, key));
    if (own) return traffic.own.next(own);
    const all = this.#byKey.get(key) ?? [];
    return all.findLast((each) => compareMarks(markIn(each), mark) <= 0) ?? (mayBeLater ? all[0] : undefined);
  }

  /** The recorded row with the same cells or, where those have changed, with the same number. */
  #recordedRow({ cells, row }: Mark): Pick<Mark, "row" | "cells"> {
    const rows = this.#rowsByCells.get(cells);
    if (row === undefined || rows?.has(row)) return { row, cells };
    if (!rows) return { row, cells: this.#cellsByRow.get(row) };
    return { row: [...rows].sort((left = 0, right = 0) => Math.abs(left - row) - Math.abs(right - row))[0], cells };
  }
}

/** One API's entries in a HAR file. */
export class Recording {
  readonly #stories: ReadonlyMap<string, Story>;
  /** The entries that another program has saved, which answer any row. */
  readonly #unmarked: ReadonlyMap<string, readonly Stored[]>;

  constructor(
    private readonly file: string,
    private readonly api: Api,
    private readonly stored: readonly Stored[],
    private readonly secrets: Secrets,
    private readonly prefix: string,
  ) {
    const marked = Map.groupBy(stored.filter(markIn), (each) => storyKey(markIn(each)));
    this.#stories = new Map([...marked].map(([rondo, all]) => [rondo, new Story(all)]));
    this.#unmarked = Map.groupBy(
      stored.filter((each) => !markIn(each)),
      ({ key }) => key,
    );
  }

  /** Throws a ProblemError for an entry that was saved without its body. */
  answer(request: ApiRequest, traffic: Traffic, isBetweenSteps: boolean): ApiResponse | undefined {
    const { file, api, secrets } = this;
    const [key, mark] = [keyOf(request, api, secrets), markOf(traffic, api, file, secrets)];
    // A rondo or a table that has been renamed, or a rondo that borrows from another, has no entries under its own name.
    const own = this.#stories.get(storyKey(mark));
    // What a server does outside the rondo's steps may come sooner or later than it did.
    const mayBeLater = isBetweenSteps || mark.step === "";
    const stories = own ? [own] : this.#storiesLike(mark);
    const unmarked = this.#unmarked.get(key);
    const found =
      stories
        .values()
        .map((story) => story.find(key, mark, traffic, mayBeLater))
        .find(Boolean) ??
      (unmarked && traffic.sequences.next(unmarked));
    return found && this.#responseIn(found);
  }

  /** Those of the same rondo come first. */
  #storiesLike({ rondo }: Mark): Story[] {
    const rank = ([key]: [string, Story]): number => (key.startsWith(storyKey({ rondo })) ? 0 : 1);
    return [...this.#stories].sort((left, right) => rank(left) - rank(right)).map(([, story]) => story);
  }

  /** How a request differs from the entry that is most like it. */
  nearest(request: ApiRequest): string | undefined {
    const { api, secrets } = this;
    const own = storedRequest(request, api, secrets);
    const candidates = this.stored.filter(
      (each) => each.request.method === own.method && each.request.path === own.path,
    );
    const placesOf = (each: Stored): JsonPath[] => differences(storedRequest(each.request, api, secrets), own);
    const [nearest] = candidates
      .slice(0, 100)
      .map((each) => [each, placesOf(each)] as const)
      .sort(([, a], [, b]) => a.length - b.length);
    if (!nearest) return undefined;
    const [stored, places] = nearest;
    const how =
      places.length > 0 ? `it differs in ${listed(places.map(formatPath))}` : "it was recorded only for a later step";
    return `${requestLine(stored.request)}\n${how}`;
  }

  #responseIn({ entry, request }: Stored): ApiResponse {
    const { status, headers = [], content: { size = 0, text, encoding, mimeType } = {} } = entry.response;
    if (typeof text !== "string" && size > 0 && request.method !== "HEAD") {
      const message = `the entry for ${request.method} ${request.path} was saved without its body`;
      throw new ProblemError({ message, place: { file: this.file }, hint: "save the HAR with its content" });
    }
    // A browser joins the values of one header with line breaks.
    const kept = headers
      .filter(({ name }) => !UNSTORED_HEADER.test(name))
      .flatMap(({ name, value = "" }) => value.split("\n").map((line) => [name, line] as const));
    const type =
      mimeType && !kept.some(([name]) => /^content-type$/i.test(name)) ? [["content-type", mimeType] as const] : [];
    const from = URL.parse(entry.request.url)?.origin;
    return {
      status,
      headers: [...kept, ...type].filter(([name, value]) => isValidHeader(name, value)),
      body: Buffer.from(text ?? "", encoding === "base64" ? "base64" : "utf8"),
      from: from && from + this.prefix,
    };
  }
}

/** The real API's address. In a replay, it may rest on a variable that is not set. */
export function upstreamOf({ plan, scope }: Api): string | undefined {
  return plan.upstream?.resolve(scope) ?? plan.origin?.resolve(scope);
}

async function readRecording(api: Api, secrets: Secrets): Promise<Recording> {
  const file = recordingFileOf(api) as string;
  const har = readHar(file);
  if (!har) throw missingRecording(api, file);
  let upstream: URL | null = null;
  problemsIn(() => (upstream = URL.parse(upstreamOf(api) ?? "")));
  const { host, pathname = "" } = (upstream as URL | null) ?? {};
  const prefix = pathname.replace(/\/$/, "");
  // A request that was blocked has no status, and the answer to a conditional one rests on the browser's cache.
  const usable = har.log.entries.filter(({ response: { status } }) => status >= 200 && status <= 599 && status !== 304);
  const isOfHost = ({ request }: HarEntry): boolean => URL.parse(request.url)?.host === host;
  const [hasHost, hasName] = [usable.some(isOfHost), usable.some(({ _refrain }) => _refrain?.api === api.name)];
  const stored: Stored[] = [];
  for (const entry of usable) {
    if (entry._refrain ? hasName && entry._refrain.api !== api.name : hasHost && !isOfHost(entry)) continue;
    const request = await requestIn(entry, api, entry._refrain ? "" : prefix);
    stored.push({ entry, request, key: keyOf(request, api, secrets) });
  }
  return new Recording(file, api, stored, secrets, prefix);
}

function missingRecording({ plan }: Api, file: string): FatalError {
  return badInput({
    message: `the recording ${file} does not exist`,
    place: plan.recording?.place,
    hint: "make it with play --record-apis",
  });
}

const read = new WeakMap<ApiPlan, Promise<Recording>>();

/** Read once, however many jobs answer from it. */
export function recordingOf(api: Api, secrets: Secrets): Promise<Recording> {
  return read.getOrInsertComputed(api.plan, () => readRecording(api, secrets));
}
