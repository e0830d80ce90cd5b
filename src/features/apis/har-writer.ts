import { isUtf8 } from "node:buffer";
import { version } from "../../../package.json";
import type { HarEntry, Mark } from "../../apis/har.ts";
import {
  compareMarks,
  isDue,
  keyOf,
  markOf,
  readHar,
  requestIn,
  slotOf,
  storedRequest,
  storyKey,
  storyOf,
  UNSTORED_HEADER,
  withoutSecrets,
} from "../../apis/har.ts";
import { upstreamOf } from "../../apis/recording.ts";
import type { Api, ApiResponse } from "../../apis/routes.ts";
import type { Moment, PlayedRondo, Traffic } from "../../apis/traffic.ts";
import type { Notify } from "../../base/event.ts";
import type { Json } from "../../base/json.ts";
import { objectOrEmpty, sortedJson, textOf, tryParseJson } from "../../base/json.ts";
import type { Secrets } from "../../base/secrets/secrets.ts";
import { writeAtomically } from "../../base/system/files/atomic-file.ts";
import { compareTexts, counted, sortedByKey } from "../../base/words.ts";
import type { ApiRequest } from "../../steps/checks/api-request.ts";
import { queryText } from "../../steps/checks/api-request.ts";
import { changeBytes } from "./stand-ins.ts";

/** A change in these alone does not make an answer another one. */
const VOLATILE_HEADER =
  /request-?id|trace|correlation|runtime|tim(?:e|ing)|rate-?limit|cache|served-by|report|nonce|security-policy|meta$|^(?:x-)?(?:cf|amzn?)-|^(?:age|expires|etag|last-modified|via|nel)$/i;

/** One request, with what the real API said to it. */
interface Taken extends Moment {
  readonly api: Api;
  readonly request: ApiRequest;
  readonly response: ApiResponse;
}

/** What becomes of a file's earlier entries: all of the rondo's go, those that were asked for again go, or none does. */
type SaveMode = "replace all" | "replace" | "add";

const pairsOf = (fields: Json | undefined): { name: string; value: string }[] =>
  [...new URLSearchParams(queryText(objectOrEmpty(fields)))].map(([name, value]) => ({ name, value }));

/** Secrets are taken out only now, when all of the run's are known. Nothing in it tells the time. */
function entryOf({ api, request, response, traffic, isBetweenSteps }: Taken, file: string, secrets: Secrets): HarEntry {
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
    _refrain: { ...markOf(traffic, api, file, secrets), ...(isBetweenSteps && { late: true }) },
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

/** Entries that another program has saved stay in front. Requests that a server sends at once come in any order. */
function inOrder(entries: readonly HarEntry[]): HarEntry[] {
  const requestOf = ({ request, _refrain }: HarEntry): string =>
    `${_refrain?.api} ${request.url} ${request.method} ${request.postData?.text}`;
  return entries.toSorted((left, right) => {
    const [a, b] = [left._refrain, right._refrain];
    if (!a || !b) return Number(Boolean(a)) - Number(Boolean(b));
    return (
      compareTexts(storyKey(a), storyKey(b)) || compareMarks(a, b) || compareTexts(requestOf(left), requestOf(right))
    );
  });
}

const ownerOf = (story: Parameters<typeof storyKey>[0], api: string): string => `${storyKey(story)}\n${api}`;

/** Collects a run's entries for one HAR file, and merges them into it. */
export class HarWriter {
  readonly #apis = new Map<string, Api>();
  readonly #taken: Taken[] = [];
  /** The slots, without a request, of the steps that were played. */
  readonly #played = new Set<string>();

  /** Throws where the file is something else, so that no call is made in vain. */
  constructor(
    private readonly path: string,
    private readonly secrets: Secrets,
  ) {
    readHar(path);
  }

  addUser(rondo: PlayedRondo, api: Api): void {
    this.#apis.set(ownerOf(storyOf(rondo, this.path), api.name), api);
  }

  add(taken: Taken): void {
    this.#taken.push(taken);
  }

  notePlayed(traffic: Traffic): void {
    for (const api of this.#apis.values()) {
      const mark = markOf(traffic, api, this.path, this.secrets);
      this.#played.add(`${ownerOf(mark, api.name)}\n${slotOf(mark)}`);
    }
  }

  async save(mode: SaveMode, notify: Notify): Promise<void> {
    const { path } = this;
    const old = readHar(path);
    const before = await this.#bySlot(old?.log.entries ?? []);
    const slots = new Map(mode === "replace all" ? [[undefined, before.get(undefined) ?? []]] : before);
    for (const [slot, [first]] of mode === "replace" ? before : [])
      if (slot !== undefined && first && (await this.#isOutdated(first))) slots.delete(slot);
    let spared = 0;
    for (const [slot, entries] of await this.#newSlots()) {
      const earlier = before.get(slot);
      const isSame = earlier?.map(gistOf).join() === entries.map(gistOf).join();
      const kept = (entry: HarEntry, index: number): HarEntry => ({
        ...(earlier?.[index] ?? entry),
        _refrain: entry._refrain,
      });
      if (!earlier || mode !== "add") slots.set(slot, isSame ? entries.map(kept) : entries);
      else if (!isSame) spared++;
    }
    if (spared > 0)
      notify("note", {
        message: `${path} keeps its earlier answer to ${counted(spared, "request")}, because the run did not pass`,
      });
    const entries = inOrder([...slots.values()].flat());
    const isUnchanged = JSON.stringify(entries) === JSON.stringify(old?.log.entries ?? []);
    // A passing run that sent nothing still leaves a file, since a replay asks for one.
    if (isUnchanged && (old || mode === "add")) return;
    const log = { version: "1.2", creator: { name: "Refrain", version }, ...old?.log, entries };
    writeAtomically(path, `${JSON.stringify({ ...old, log }, null, 2)}\n`);
    notify("note", { message: `wrote ${counted(entries.length, "entry", "entries")} to ${path}` });
  }

  /** A write that its step sends no more would fail every replay. */
  async #isOutdated(entry: HarEntry): Promise<boolean> {
    const mark = entry._refrain as Mark;
    const owner = ownerOf(mark, mark.api);
    return (
      this.#played.has(`${owner}\n${slotOf(mark)}`) &&
      isDue(entry, await requestIn(entry, this.#apis.get(owner) as Api))
    );
  }

  /** A server that was started again has sent the same requests once more, and only the first start's are kept. */
  async #newSlots(): Promise<Map<string | undefined, HarEntry[]>> {
    const traffics = new Map(this.#taken.map((each) => [entryOf(each, this.path, this.secrets), each.traffic]));
    const slots = await this.#bySlot([...traffics.keys()]);
    for (const [slot, all] of slots)
      slots.set(
        slot,
        all.filter((entry) => traffics.get(entry) === traffics.get(all[0] as HarEntry)),
      );
    return slots;
  }

  /** The entries that are none of this run's business stand under `undefined`. */
  async #bySlot(entries: readonly HarEntry[]): Promise<Map<string | undefined, HarEntry[]>> {
    const slotIn = async (entry: HarEntry, mark: Mark): Promise<string | undefined> => {
      const owner = ownerOf(mark, mark.api);
      const api = this.#apis.get(owner);
      return api && `${owner}\n${slotOf(mark, keyOf(await requestIn(entry, api), api, this.secrets))}`;
    };
    const slots = await Promise.all(entries.map((entry) => entry._refrain && slotIn(entry, entry._refrain)));
    return Map.groupBy(entries, (_, index) => slots[index]);
  }
}
