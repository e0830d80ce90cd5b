// Finds the entry of a HAR file that answers a request.

import { distinctBy } from "../base/collections.ts";
import { badInput, type FatalError } from "../base/fatal.ts";
import type { JsonPath } from "../base/json.ts";
import type { Problem } from "../base/problem.ts";
import { ProblemError, problemsIn } from "../base/problem.ts";
import type { Secrets } from "../base/secrets/secrets.ts";
import { listed } from "../base/words.ts";
import { formatPath } from "../language/query/json-path.ts";
import type { ApiRequest } from "../steps/checks/api-request.ts";
import { IS_ARGUMENT, requestLine } from "../steps/checks/api-request.ts";
import { differences } from "../steps/checks/json-match.ts";
import type { HarEntry, Mark } from "./har.ts";
import {
  compareMarks,
  isDue,
  isWrite,
  keyOf,
  markOf,
  readHar,
  requestIn,
  slotOf,
  storedRequest,
  storyKey,
  UNSTORED_HEADER,
} from "./har.ts";
import type { Api, ApiPlan, ApiResponse } from "./routes.ts";
import { isValidHeader, recordingFileOf } from "./routes.ts";
import type { Traffic } from "./traffic.ts";

interface Stored {
  readonly entry: HarEntry;
  readonly request: ApiRequest;
  readonly key: string;
  readonly index: number;
}

const markIn = ({ entry }: Stored): Mark => entry._refrain as Mark;

/** The entries that one rondo has recorded with one table. */
class Story {
  readonly #bySlot: ReadonlyMap<string, readonly Stored[]>;
  readonly #byKey: ReadonlyMap<string, readonly Stored[]>;
  readonly #writes: ReadonlyMap<string, readonly Stored[]>;
  /** The recorded rows by their numbers, under each of their two hashes, and all under `undefined`. */
  readonly #rows = new Map<string | undefined, Map<number, Mark>>();

  constructor(stored: readonly Stored[]) {
    const inOrder = stored.toSorted((left, right) => compareMarks(markIn(left), markIn(right)));
    this.#bySlot = Map.groupBy(inOrder, (each) => slotOf(markIn(each), each.key));
    this.#byKey = Map.groupBy(inOrder, ({ key }) => key);
    this.#writes = Map.groupBy(
      inOrder.filter(({ entry, request }) => isDue(entry, request)),
      (each) => slotOf(markIn(each)),
    );
    for (const mark of inOrder.map(markIn))
      for (const hash of [`all ${mark.cells}`, `read ${mark.read}`, undefined])
        if (mark.row !== undefined) this.#rows.getOrInsertComputed(hash, () => new Map()).set(mark.row, mark);
  }

  /** The entry of the same row and step, or else the nearest earlier one. With `mayBeLater`, any is better than none. */
  find(key: string, now: Mark, traffic: Traffic, mayBeLater: boolean): Stored | undefined {
    const known = this.#asRecorded(now);
    const mark = known ?? { ...now, cells: this.#rows.get(undefined)?.get(now.row ?? 0)?.cells };
    const own = this.#bySlot.get(slotOf(mark, key));
    if (own) return traffic.own.next(own);
    const all = this.#byKey.get(key) ?? [];
    // A row that is known only by its number may have moved up.
    return all.findLast((each) => compareMarks(markIn(each), mark) <= 0) ?? (mayBeLater || !known ? all[0] : undefined);
  }

  /** Empty for a row whose cells have changed, since that may rightly send other requests. */
  writesOf(now: Mark): readonly Stored[] {
    const mark = this.#asRecorded(now);
    return (mark && this.#writes.get(slotOf(mark))) ?? [];
  }

  /** The same place in the nearest recorded row that has these cells. Undefined where there is none. */
  #asRecorded(now: Mark): Mark | undefined {
    const { row } = now;
    if (row === undefined) return now;
    const rows = this.#rows.get(`all ${now.cells}`) ?? this.#rows.get(`read ${now.read}`);
    const distance = (mark: Mark): number => Math.abs((mark.row ?? 0) - row);
    const found =
      rows?.get(row) ?? rows?.values().reduce((best, mark) => (distance(mark) < distance(best) ? mark : best));
    return found && { ...now, row: found.row, cells: found.cells };
  }
}

/** One API's entries in a HAR file. */
export class Recording {
  readonly #keys: ReadonlySet<string>;
  readonly #stories: ReadonlyMap<string, Story>;
  /** The entries that another program has saved, which answer any row. */
  readonly #unmarked: ReadonlyMap<string, readonly Stored[]>;
  /** One list for each choice of those, since a sequence is known by its identity. */
  readonly #sequences = new Map<string, readonly Stored[]>();

  constructor(
    private readonly file: string,
    private readonly api: Api,
    private readonly stored: readonly Stored[],
    private readonly secrets: Secrets,
    private readonly prefix: string,
  ) {
    this.#keys = new Set(stored.map(({ key }) => key));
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
    const found =
      stories
        .values()
        .map((story) => story.find(key, mark, traffic, mayBeLater))
        .find(Boolean) ?? this.#nextUnmarked(request, key, traffic);
    return found && this.#responseIn(found);
  }

  /** Such an entry does not say which of its values are ids, so it is read by the arguments of the step that asks. */
  #nextUnmarked(request: ApiRequest, key: string, { sequences }: Traffic): Stored | undefined {
    const keyBy = (other: ApiRequest, isArgument?: (value: string) => boolean): string =>
      keyOf({ ...other, [IS_ARGUMENT]: isArgument }, this.api, this.secrets);
    const [hidden, whole, isArgument] = [keyBy(request), keyBy(request, () => true), request[IS_ARGUMENT]];
    const alike = this.#unmarked.get(hidden) ?? [];
    const exact = alike.filter((each) => keyBy(each.request, () => true) === whole);
    const byKey = Map.groupBy(alike, (each) => keyBy(each.request, isArgument));
    // Where an entry has an argument in that place, the value there is no credential that may have changed.
    if (byKey.size > 1) byKey.delete(hidden);
    const same = exact.length > 0 ? exact : (byKey.get(key) ?? []);
    return same[0] && sequences.next(this.#sequences.getOrInsert(same.map(({ index }) => index).join(), same));
  }

  noteWrite(request: ApiRequest, written: Set<string>): void {
    if (!isWrite(request)) return;
    const key = keyOf(request, this.api, this.secrets);
    if (this.#keys.has(key)) written.add(key);
  }

  /** Without its write, a later read would still be answered as if that had come. */
  unsentWrites(traffic: Traffic, written: ReadonlySet<string>): Problem[] {
    const mark = markOf(traffic, this.api, this.file, this.secrets);
    const unsent = (this.#stories.get(storyKey(mark))?.writesOf(mark) ?? []).filter(({ key }) => !written.has(key));
    return distinctBy(unsent, ({ key }) => key).map(({ request }) => ({
      message: `the recorded request ${request.method} ${request.path} did not come`,
      expected: requestLine(request),
      hint: "if the change is intended, run with --record-apis",
    }));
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
    if (status === 0) return { status, headers: [], body: "", fault: "hang" };
    if (typeof text !== "string" && size > 0 && request.method !== "HEAD" && (status < 300 || status > 399)) {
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
  // In a browser, a blocked request has no status, and the answer to a conditional one rests on its cache.
  const usable = har.log.entries.filter(
    ({ _refrain, response: { status } }) => _refrain ?? (status >= 200 && status <= 599 && status !== 304),
  );
  const isOfHost = ({ request }: HarEntry): boolean => URL.parse(request.url)?.host === host;
  const [hasHost, hasName] = [usable.some(isOfHost), usable.some(({ _refrain }) => _refrain?.api === api.name)];
  const stored: Stored[] = [];
  for (const entry of usable) {
    if (entry._refrain ? hasName && entry._refrain.api !== api.name : hasHost && !isOfHost(entry)) continue;
    const request = await requestIn(entry, api, entry._refrain ? "" : prefix);
    stored.push({ entry, request, key: keyOf(request, api, secrets), index: stored.length });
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
