// The trials that are made of a call which has reached an API: the same call while the API fails, and with marks of a URL in its texts.

import type { ApiResponse } from "../../apis/routes.ts";
import { type JsonObject, textsIn } from "../../base/json.ts";
import { leavesOf, valueAt, withValue } from "../../language/schema/generate/paths.ts";
import { type ApiRequest, segmentsOf } from "../../steps/checks/api-request.ts";
import type { Player } from "./player.ts";
import type { Trial } from "./trial.ts";

function answer(status: number, body: string, type = "application/json"): ApiResponse {
  return { status, headers: [["content-type", type]], body };
}

const refusal = (status: number, message: string): ApiResponse => answer(status, JSON.stringify({ message }));
const BUSY = refusal(429, "Rate limit exceeded");

const FAILURES: Readonly<Record<string, ApiResponse>> = {
  "HTTP 500": refusal(500, "The service has failed"),
  "HTTP 401": refusal(401, "Invalid credentials"),
  "HTTP 404": refusal(404, "Not Found"),
  // Without the header, a client may well wait for longer than it takes to be called a hang.
  "HTTP 429": { ...BUSY, headers: [...BUSY.headers, ["retry-after", "1"]] },
  HTML: answer(200, "<!DOCTYPE html><title>Maintenance</title>", "text/html"),
  "an empty body": answer(200, ""),
  "a closed connection": { ...answer(200, ""), fault: "close" },
  "a cut body": { ...answer(200, '{"items":[{"id":1},{"id":2}]}'), fault: "cut" },
};

/** Each failure for all the call's requests and, where it sends several, for the last alone. */
export function outagesOf(good: Trial, requests: readonly ApiRequest[]): Trial[] {
  const { method, path } = requests.at(-1) as ApiRequest;
  const last = { suffix: ` to ${method} ${path}`, pattern: { fields: { method }, segments: segmentsOf(path) } };
  const hasOthers = requests.some((request) => request.method !== method || request.path !== path);
  return [{ suffix: "", pattern: { fields: {} } }, ...(hasOthers ? [last] : [])].flatMap(({ suffix, pattern }) =>
    Object.entries(FAILURES).map(([name, response]) => {
      const route = { pattern, responses: [response], isOptional: true, place: { file: good.tool } };
      return { ...good, outage: { name: name + suffix, route } };
    }),
  );
}

/** Words that no request holds by chance, around each mark that ends a segment. */
export const PROBES: readonly string[] = ["left?right", "left#right", "left/right"];

/** Each probe in each text. A slash is meant where the good call has one too. */
export function probesOf(good: Trial, player: Player): Trial[] {
  return [...leavesOf(player.filledOut(good.args))]
    .filter(([, leaf]) => typeof leaf === "string")
    .flatMap(([path]) =>
      PROBES.filter((probe) => !(probe.includes("/") && String(valueAt(good.args, path)).includes("/"))).map(
        (probe) => ({ ...good, args: withValue(good.args, path, probe) }),
      ),
    );
}

/** Whether a text that the start lacks holds a mark that would end a segment. A client reads a backslash as a slash. */
export function hasMadeUpMark(args: JsonObject, start: JsonObject): boolean {
  const given = textsIn(start);
  return textsIn(args).some((text) => /[/?#\\]/.test(text) && !given.includes(text));
}
