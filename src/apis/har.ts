// The HAR format, and what Refrain adds to it: where in a run an entry belongs, and which requests it answers.

import { readFileSync, statSync } from "node:fs";
import { dirname, relative, sep } from "node:path";
import * as z from "zod/mini";
import { badInput, type FatalError } from "../base/fatal.ts";
import type { Json, JsonObject, JsonPath } from "../base/json.ts";
import { isList, isObject, sortedJson, textOf, tryParseJson, withPlainNumbers } from "../base/json.ts";
import { formatBytes, LIMITS } from "../base/limits.ts";
import type { Secrets } from "../base/secrets/secrets.ts";
import { reasonOf } from "../base/system/errno.ts";
import { formatPath } from "../language/query/json-path.ts";
import type { ApiRequest } from "../steps/checks/api-request.ts";
import { IS_ARGUMENT, parametersOf, segmentsOf } from "../steps/checks/api-request.ts";
import { comparable, isTokenRequest } from "./comparable.ts";
import type { Api } from "./routes.ts";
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
  /** Hashes of the row's cells, and of those that the rondo reads. They find the row again after it has moved. */
  cells: z.optional(z.string()),
  read: z.optional(z.string()),
  step: z.string(),
  /** The server or service whose start it belongs to. */
  program: z.optional(z.string()),
  order: z.number(),
  /** It came only once its step had ended. */
  late: z.optional(z.boolean()),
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
  { request: { method, url, postData }, _refrain }: HarEntry,
  api: Api,
  prefix = "",
): Promise<ApiRequest> {
  const whole = url.replace(/^\w+:\/\/[^/?#]*|#.*$/g, "") || "/";
  const target = whole.startsWith(`${prefix}/`) ? whole.slice(prefix.length) : whole;
  const params = postData?.params?.map(({ name, value = "" }): [string, string] => [name, value]);
  const headers = { "content-type": postData?.mimeType ?? "" };
  const read = await requestOf(api.name, method.toUpperCase(), target, headers, Buffer.from(postData?.text ?? ""));
  // Refrain has written no credential into its own entries.
  const request = { ...read, [IS_ARGUMENT]: () => _refrain !== undefined };
  return !postData?.text && params?.length ? { ...request, form: parametersOf(params) } : request;
}

/** A rondo tells another story with each table that it is given. Neither name rests on the current folder. */
export function storyOf({ plan, table }: PlayedRondo, file: string): Pick<Mark, "rondo" | "table"> {
  const rondo = relative(dirname(file), plan.file).replaceAll(sep, "/");
  return { rondo, ...(table && { table: table.name.replace(/\S*[/\\]/g, "") }) };
}

export const storyKey = ({ rondo, table = "" }: Pick<Mark, "rondo" | "table">): string => `${rondo}\n${table}`;

export function markOf({ position, order }: Traffic, api: Api, file: string, secrets: Secrets): Mark {
  const { rondo, phase, row, step, program } = position;
  const hashOf = (columns: Iterable<number>): string => {
    const cells = Array.from(columns, (index) => row?.cells[index] ?? null);
    return Bun.CryptoHasher.hash("sha256", JSON.stringify(withoutSecrets(cells, secrets)), "hex").slice(0, 12);
  };
  const ofRow = row && { row: row.number, cells: hashOf(row.cells.keys()), read: hashOf(rondo.usage.usedColumns) };
  return {
    ...storyOf(rondo, file),
    api: api.name,
    phase,
    ...ofRow,
    ...(program && { program }),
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
export function slotOf({ phase, row, cells, step, program }: Mark, key = ""): string {
  return `${phase} ${row} ${cells} ${program} ${step}\n${key}`;
}

export const isWrite = ({ method }: ApiRequest): boolean => !["GET", "HEAD", "OPTIONS"].includes(method);

/** Whether a replay of its step must send this request too. A login need not come with any one step. */
export function isDue({ _refrain, response }: HarEntry, request: ApiRequest): boolean {
  const isLogin =
    /(?:tokens?|login|auth|sessions?)\/?$/i.test(request.path) && response.content?.text?.includes("stand-in-");
  return isWrite(request) && Boolean(_refrain?.step) && !_refrain?.late && !isLogin && !isTokenRequest(request);
}
