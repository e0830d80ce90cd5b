// Passes requests on to the real APIs, and writes what came back as HAR.

import { isUtf8 } from "node:buffer";
import { resolve } from "node:path";
import { version } from "../../../package.json";
import type { PassedRequest } from "../../apis/fake-apis.ts";
import type { HarEntry, Mark } from "../../apis/recording.ts";
import {
  compareMarks,
  keyOf,
  markOf,
  readHar,
  requestIn,
  slotOf,
  storedRequest,
  storyKey,
  storyOf,
  UNSTORED_HEADER,
  upstreamOf,
  withoutSecrets,
} from "../../apis/recording.ts";
import type { Api, ApiResponse } from "../../apis/routes.ts";
import { recordingFileOf } from "../../apis/routes.ts";
import type { PlayedRondo, Traffic } from "../../apis/traffic.ts";
import { asFatal, badInput } from "../../base/fatal.ts";
import type { Json } from "../../base/json.ts";
import { objectOrEmpty, sameJson, sortedJson, textOf, tryParseJson } from "../../base/json.ts";
import { formatBytes, LIMITS } from "../../base/limits.ts";
import { messageOf, ProblemError } from "../../base/problem.ts";
import type { Secrets } from "../../base/secrets/secrets.ts";
import { writeAtomically } from "../../base/system/files/atomic-file.ts";
import { compareTexts, counted, sortedByKey } from "../../base/words.ts";
import { sender } from "../../mcp/http/network.ts";
import type { Run } from "../../run/context.ts";
import type { ApiRequest } from "../../steps/checks/api-request.ts";
import { queryText } from "../../steps/checks/api-request.ts";
import { changeBytes, StandIns } from "./stand-ins.ts";

/** A conditional request would get an answer that rests on what an earlier row left in the server's cache. */
const UNSENT_HEADER =
  /^(?:host|connection|keep-alive|proxy-.*|transfer-encoding|content-length|accept-encoding|expect|upgrade)$/;
const CONDITIONAL_HEADER = /^if-(?:none-match|modified-since)$/;
/** A change in these alone does not make an answer another one. */
const VOLATILE_HEADER =
  /request-?id|trace|correlation|runtime|tim(?:e|ing)|rate-?limit|cache|served-by|report|nonce|security-policy|meta$|^(?:x-)?(?:cf|amzn?)-|^(?:age|expires|etag|last-modified|via|nel)$/i;

interface Taken {
  readonly api: Api;
  readonly request: ApiRequest;
  readonly response: ApiResponse;
  readonly traffic: Traffic;
}

interface HarFile {
  readonly path: string;
  /** The APIs that record to it, each with its rondo. */
  readonly users: { readonly rondo: PlayedRondo; readonly api: Api }[];
  readonly taken: Taken[];
}

async function bodyOf(response: Response): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of response.body ?? []) {
    size += chunk.length;
    if (size > LIMITS.apiBodyBytes)
      throw new Error(`its answer is past the limit of ${formatBytes(LIMITS.apiBodyBytes)}`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

const pairsOf = (fields: Json | undefined): { name: string; value: string }[] =>
  [...new URLSearchParams(queryText(objectOrEmpty(fields)))].map(([name, value]) => ({ name, value }));

/** Secrets are taken out only now, when all of the run's are known. Nothing in it tells the time. */
function entryOf({ api, request, response, traffic }: Taken, file: string, secrets: Secrets): HarEntry {
  const { method, path, query, form, json, body } = storedRequest(request, api, secrets);
  const search = queryText(objectOrEmpty(query));
  const sent = form
    ? { mimeType: "application/x-www-form-urlencoded", text: queryText(objectOrEmpty(form)) }
    : json !== undefined
      ? { mimeType: "application/json", text: sortedJson(json) }
      : body !== undefined && { mimeType: "text/plain", text: textOf(body) };
  const bytes = changeBytes(Buffer.from(response.body), (text) => {
    const data = secrets.mask(text) === text ? undefined : tryParseJson(text);
    return data === undefined ? withoutSecrets(text, secrets) : JSON.stringify(withoutSecrets(data, secrets));
  });
  const headers = sortedByKey(response.headers.filter(([name]) => !UNSTORED_HEADER.test(name))).map(
    ([name, value]) => ({
      name,
      value: withoutSecrets(value, secrets),
    }),
  );
  const named = (wanted: string): string => headers.find(({ name }) => name === wanted)?.value ?? "";
  const content = isUtf8(bytes) ? { text: bytes.toString() } : { text: bytes.toString("base64"), encoding: "base64" };
  const unknown = { httpVersion: "HTTP/1.1", cookies: [], headersSize: -1, bodySize: -1 };
  return {
    _refrain: markOf(traffic, api, file, secrets),
    startedDateTime: new Date(0).toISOString(),
    time: 0,
    request: {
      method: textOf(method ?? ""),
      url: `${new URL(upstreamOf(api) as string).origin}${textOf(path ?? "")}${search && `?${search}`}`,
      queryString: pairsOf(query),
      ...(sent && { postData: sent }),
      headers: [],
      ...unknown,
    },
    response: {
      status: response.status,
      statusText: "",
      headers,
      content: { size: bytes.length, mimeType: named("content-type"), ...content },
      redirectURL: named("location"),
      ...unknown,
    },
    cache: {},
    timings: { send: 0, wait: 0, receive: 0 },
  };
}

/** The same for answers that a replay need not tell apart. The real API's own address may have changed. */
function gistOf({ request, response: { status, headers = [], content } }: HarEntry): string {
  const gist = [status, headers.filter(({ name }) => !VOLATILE_HEADER.test(name)), content?.text];
  return JSON.stringify(gist).replaceAll(URL.parse(request.url)?.origin ?? "", "");
}

export class Recorder {
  readonly #files = new Map<string, HarFile>();
  readonly #standIns: StandIns;
  readonly #send = sender(undefined);

  constructor(private readonly run: Run) {
    this.#standIns = new StandIns(run.secrets);
  }

  /** Throws where the API has no address, or its file is something else, so that no call is made in vain. */
  add(rondo: PlayedRondo, api: Api): void {
    if (upstreamOf(api) === undefined)
      throw badInput({
        message: `--record-apis needs an upstream or an origin for ${api.name}`,
        place: api.plan.place,
      });
    const path = recordingFileOf(api) as string;
    const file = this.#files.getOrInsertComputed(resolve(path), () => {
      readHar(path);
      return { path, users: [], taken: [] };
    });
    file.users.push({ rondo, api });
  }

  refuseIdle(): void {
    if (this.#files.size === 0)
      throw badInput({
        message: "--record-apis has no effect, since no API has a recording",
        hint: "give one recording: NAME.har",
      });
  }

  readonly pass = async ({ api, request, target, bytes, traffic, signal }: PassedRequest): Promise<ApiResponse> => {
    const [upstream, standIns, { method }] = [upstreamOf(api) as string, this.#standIns, request];
    const isRead = method === "GET" || method === "HEAD";
    const headers = Object.entries(request.headers)
      .filter(([name]) => !UNSENT_HEADER.test(name) && !(isRead && CONDITIONAL_HEADER.test(name)))
      .map(([name, value]): [string, string] => [name, standIns.real(textOf(value))]);
    const inJson = (value: string): string => JSON.stringify(value).slice(1, -1);
    const encode = request.json
      ? inJson
      : /urlencoded/.test(String(request.headers["content-type"]))
        ? encodeURIComponent
        : String;
    const body = isRead ? undefined : new Uint8Array(changeBytes(bytes, (text) => standIns.real(text, encode)));
    let response: ApiResponse;
    try {
      // Anything else could name another host.
      if (!target.startsWith("/")) throw new Error("its path does not start with /");
      const answer = await this.#send(new URL(upstream + standIns.real(target, encodeURIComponent)), {
        method,
        headers,
        body,
        signal,
      });
      const came = [...answer.headers].filter(([name]) => name === "set-cookie" || !UNSTORED_HEADER.test(name));
      response = { status: answer.status, headers: came, body: await bodyOf(answer) };
    } catch (error) {
      throw new ProblemError({
        message: `cannot record ${method} ${request.path} from ${upstream}: ${messageOf(error)}`,
      });
    }
    const cookies = response.headers.filter(([name]) => name === "set-cookie");
    const hidden = standIns.hidden(
      { ...response, headers: response.headers.filter((header) => !cookies.includes(header)) },
      `${api.name} ${keyOf(request, api, this.run.secrets)}`,
    );
    this.#files.get(resolve(recordingFileOf(api) as string))?.taken.push({ api, request, response: hidden, traffic });
    return { ...hidden, headers: [...hidden.headers, ...cookies], from: upstream };
  };

  /** Also after a run that ended early. A file that cannot be written does not cost the others theirs. */
  async save(isWhole: boolean): Promise<void> {
    for (const file of this.#files.values())
      await this.#save(file, isWhole).catch((error) => this.run.abort(asFatal(error)));
  }

  /** A passing run replaces the answers that it got again, and a whole one drops the rest. A failed run only adds. */
  async #save({ path, users, taken }: HarFile, isWhole: boolean): Promise<void> {
    const { secrets, notify } = this.run;
    const hasPassed = this.run.isPassing();
    const old = readHar(path);
    const apis = new Map(users.map(({ rondo, api }) => [`${storyKey(storyOf(rondo, path))} ${api.name}`, api]));
    const bySlot = async (entries: readonly HarEntry[]): Promise<Map<string | undefined, HarEntry[]>> => {
      const slots: (string | undefined)[] = [];
      for (const entry of entries) {
        const owner = entry._refrain ? `${storyKey(entry._refrain)} ${entry._refrain.api}` : "";
        const api = apis.get(owner);
        slots.push(
          api && `${owner} ${slotOf(entry._refrain as Mark, keyOf(await requestIn(entry, api), api, secrets))}`,
        );
      }
      return Map.groupBy(entries, (_, index) => slots[index]);
    };
    const made = new Map(taken.map((each) => [entryOf(each, path, secrets), each.traffic]));
    const [before, now] = [await bySlot(old?.log.entries ?? []), await bySlot([...made.keys()])];
    const slots = new Map(hasPassed && isWhole ? [[undefined, before.get(undefined) ?? []]] : before);
    let spared = 0;
    for (const [slot, all] of now) {
      // A server that was started again has sent the same requests once more.
      const entries = all.filter((entry) => made.get(entry) === made.get(all[0] as HarEntry));
      const earlier = before.get(slot);
      const isSame = earlier?.map(gistOf).join() === entries.map(gistOf).join();
      if (earlier && !hasPassed) spared += isSame ? 0 : 1;
      else
        slots.set(
          slot,
          isSame ? entries.map(({ _refrain }, index) => ({ ...(earlier?.[index] as HarEntry), _refrain })) : entries,
        );
    }
    const { true: marked = [], false: unmarked = [] } = Object.groupBy([...slots.values()].flat(), ({ _refrain }) =>
      String(_refrain !== undefined),
    );
    // Requests that a server sends at once come in any order.
    const orderOf = ({ request: { url, method, postData } }: HarEntry): string => `${url} ${method} ${postData?.text}`;
    const sorted = marked.sort((left, right) => {
      const [a, b] = [left._refrain as Mark, right._refrain as Mark];
      return (
        compareTexts(storyKey(a), storyKey(b)) ||
        compareMarks(a, b) ||
        compareTexts(a.api + orderOf(left), b.api + orderOf(right))
      );
    });
    const entries = [...unmarked, ...sorted];
    if (spared > 0)
      notify("note", {
        message: `${path} keeps its earlier answer to ${counted(spared, "request")}, because the run did not pass`,
      });
    if (
      old
        ? sameJson(entries as unknown as Json, old.log.entries as unknown as Json)
        : entries.length === 0 && !hasPassed
    )
      return;
    const log = { version: "1.2", creator: { name: "Refrain", version }, ...old?.log, entries };
    writeAtomically(path, `${JSON.stringify({ ...old, log }, null, 2)}\n`);
    notify("note", { message: `wrote ${counted(entries.length, "entry", "entries")} to ${path}` });
  }
}
