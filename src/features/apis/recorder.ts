// Passes requests on to the real APIs, and hands what came back to the writers of their recordings.

import { resolve } from "node:path";
import type { PassedRequest } from "../../apis/fake-api.ts";
import { keyOf, UNSTORED_HEADER } from "../../apis/har.ts";
import { upstreamOf } from "../../apis/recording.ts";
import type { Api, ApiResponse } from "../../apis/routes.ts";
import { recordingFileOf } from "../../apis/routes.ts";
import type { PlayedRondo, Traffic } from "../../apis/traffic.ts";
import { asFatal, badInput } from "../../base/fatal.ts";
import { textOf } from "../../base/json.ts";
import { formatBytes, LIMITS } from "../../base/limits.ts";
import { messageOf, ProblemError } from "../../base/problem.ts";
import { sender } from "../../mcp/http/network.ts";
import type { Run } from "../../run/context.ts";
import { HarWriter } from "./har-writer.ts";
import { changeBytes, StandIns } from "./stand-ins.ts";

/** A conditional request would get an answer that rests on what an earlier row left in the server's cache. */
const UNSENT_HEADER =
  /^(?:host|connection|keep-alive|proxy-.*|transfer-encoding|content-length|accept-encoding|expect|upgrade)$/;
const CONDITIONAL_HEADER = /^if-(?:none-match|modified-since)$/;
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

export class Recorder {
  readonly #files = new Map<string, HarWriter>();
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
    this.#files.getOrInsertComputed(resolve(path), () => new HarWriter(path, this.run.secrets)).addUser(rondo, api);
  }

  notePlayed(traffic: Traffic): void {
    for (const file of this.#files.values()) file.notePlayed(traffic);
  }

  refuseIdle(): void {
    if (this.#files.size === 0)
      throw badInput({
        message: "--record-apis has no effect, since no API has a recording",
        hint: "give one recording: NAME.har",
      });
  }

  readonly pass = async ({ api, request, target, bytes, signal, ...moment }: PassedRequest): Promise<ApiResponse> => {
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
    const body =
      isRead && bytes.length === 0
        ? undefined
        : new Uint8Array(changeBytes(bytes, (text) => standIns.real(text, encode)));
    const file = this.#files.get(resolve(recordingFileOf(api) as string));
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
      // The server has given up, and will again where a replay gives no answer either.
      if (signal.aborted) file?.add({ ...moment, api, request, response: { status: 0, headers: [], body: "" } });
      throw new ProblemError({
        message: `cannot record ${method} ${request.path} from ${upstream}: ${messageOf(error)}`,
      });
    }
    const hidden = standIns.hidden(response, request, `${api.name} ${keyOf(request, api, this.run.secrets)}`);
    file?.add({ ...moment, api, request, response: hidden });
    return { ...hidden, from: upstream };
  };

  /** Also after a run that ended early. A file that cannot be written does not cost the others theirs. */
  async save(isWhole: boolean): Promise<void> {
    const { run } = this;
    const mode = run.isPassing() ? (isWhole ? "replace all" : "replace") : "add";
    for (const file of this.#files.values())
      await file.save(mode, run.notify).catch((error) => run.abort(asFatal(error)));
  }
}
