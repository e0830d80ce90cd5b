import { formatDuration } from "../../base/duration.ts";
import { member, tryParseJson } from "../../base/json.ts";
import { type Problem, ProblemError } from "../../base/problem.ts";
import type { Scope } from "../../language/template/scope.ts";
import { bindValue, filledTexts } from "../../language/template/value.ts";
import { described, mapOf, type ValuesOf } from "../../language/yaml/readers.ts";
import { setting, template, templateOrNothing } from "../../language/yaml/template-readers.ts";
import { asHttpUrl, isLoopback, sender } from "../../mcp/http/network.ts";
import { httpErrorFrom, JSON_TYPE, networkProblem, readBytes } from "../../mcp/http/responses.ts";
import { writtenJson } from "../checks/check.ts";
import { anyHttpStatus } from "../checks/errors.ts";
import { type LocalOutput, localAction } from "./action.ts";
import { LOCAL_CHECKS, outputIn, refuseIfSafe } from "./local.ts";
import { allowDestructive } from "./tool.ts";

function asMethod(text: string): string | undefined {
  if (/^\s*[a-z-]*\s*$/i.test(text)) return text.trim().toUpperCase() || undefined;
  throw new ProblemError({ message: `method must be a word such as POST, not "${text}"` });
}

const OPTIONS = {
  method: described("GET unless given, or POST with a body.", setting(asMethod)),
  headers: described("The request's headers.", mapOf(templateOrNothing)),
  json: described("The request's body, as JSON.", writtenJson),
  body: described("The request's body, as text.", templateOrNothing),
  allow_destructive: allowDestructive,
};

function bodyOf({ json, body }: ValuesOf<typeof OPTIONS>, scope: Scope): string | undefined {
  if (!json) return body?.render(scope) || undefined;
  // A placeholder that is the whole body spells JSON.
  const { value } = bindValue(json, scope);
  return json.kind === "text" && typeof value === "string" ? value || undefined : JSON.stringify(value);
}

/** All names of this machine count as one. */
const placeOf = (url: URL): string => (isLoopback(url) ? `:${url.port}` : url.origin);

async function outputOf(response: Response, expectsError: boolean): Promise<LocalOutput> {
  const output = outputIn(await readBytes(response));
  const { status, headers, body } = httpErrorFrom(response, output.text);
  const found = member(member(tryParseJson(body), "error"), "code");
  const code = typeof found === "number" ? found : undefined;
  // A server may send a JSON-RPC error under the status 200.
  const isError = !response.ok || (expectsError && code !== undefined);
  const error = isError ? { message: `the answer has HTTP status ${status}`, actual: body } : undefined;
  return { ...output, error, code, status, response: { status, headers, body } };
}

export const http = localAction({
  value: described("Sends one plain request to this URL, once the servers have started.", template),
  options: OPTIONS,
  hasOutput: true,
  servers: "all",
  checks: { ...LOCAL_CHECKS, http_status: anyHttpStatus },
  excludes: ["json", "body"],
  resolve(value, options, context) {
    const { scope, secrets, expectsError } = context;
    refuseIfSafe("http", options.allow_destructive, context);
    const [address, body, given] = [value.render(scope), bodyOf(options, scope), filledTexts(options.headers, scope)];
    secrets?.addFromText(address);
    for (const [name, text] of Object.entries(given)) secrets?.addHeader(name, text);
    if (!value.bind(scope)?.pending) asHttpUrl(address);
    const method = options.method?.resolve(scope) ?? (body === undefined ? "GET" : "POST");
    const sent = [method, address, body].filter(Boolean).join(" ");
    return {
      description: sent,
      sent,
      async perform({ timeoutMs, signal, servers }) {
        const url = new URL(address);
        const server = servers.settings().find((each) => each.url && placeOf(new URL(each.url)) === placeOf(url));
        const isFromServer = server !== undefined || servers.ports().some((port) => placeOf(url) === `:${port}`);
        const timeout = AbortSignal.timeout(Math.ceil(timeoutMs));
        try {
          const headers = new Headers(given);
          if (options.json && !headers.has("content-type")) headers.set("content-type", JSON_TYPE);
          const init = { method, headers, body, signal: signal ? AbortSignal.any([signal, timeout]) : timeout };
          return { ...(await outputOf(await sender(server?.tls)(url, init), expectsError)), isFromServer };
        } catch (error) {
          const late: Problem = { message: `${url.host} did not answer in full within ${formatDuration(timeoutMs)}` };
          return { fault: timeout.aborted ? late : networkProblem(error, url) };
        }
      },
    };
  },
});
