// The probes that need no more than JSON-RPC, and those of stdio.

import { formatDuration } from "../../base/duration.ts";
import { asFatal } from "../../base/fatal.ts";
import { type Json, listOrEmpty, member, sameJson } from "../../base/json.ts";
import type { Problem } from "../../base/problem.ts";
import { DEFAULT_STOP_TIMEOUT_MS } from "../../base/system/process/child.ts";
import { within } from "../../base/system/wait.ts";
import { listed } from "../../base/words.ts";
import { LISTS_ENDED } from "../client/listener.ts";
import { type FailedResponse, httpErrorOf, reasonFor } from "../failure.ts";
import { HTTP_BREACHES } from "../http/streamable.ts";
import { LISTED_TWICE } from "../live-session.ts";
import { ENTRY_WORDS, entriesOf, type OfferedList } from "../offered.ts";
import { INVALID_PARAMS, METHOD_NOT_FOUND } from "../session.ts";
import { ask, broken, isModern, KEPT, type Probe, type ProbeResult, type Subject } from "./probe.ts";

/** JSON-RPC demands an answer to every request. An HTTP error of the 400s is at least a refusal. */
function improperRefusal(response: FailedResponse, what: string): ProbeResult {
  const isRefusal = response.kind === "error" || (httpErrorOf(response)?.status ?? 500) < 500;
  return broken(isRefusal ? "described" : "MUST", { ...reasonFor(response, what), hint: undefined });
}

export const ping: Probe = {
  name: "ping",
  sections: ["basic/utilities/ping#behavior-requirements", undefined],
  mend: "answer ping with an empty result",
  async run(subject) {
    const response = await ask(subject, "ping");
    if (response.kind !== "result") return broken("MUST", reasonFor(response, "ping"));
    const fields = Object.keys(response.result).filter((key) => key !== "_meta");
    return fields.length === 0 ? KEPT : broken("MUST", `the answer to ping is not empty: it has ${listed(fields)}`);
  },
};

/** Undefined where the server gives no list. */
async function toolsOf(subject: Subject): Promise<readonly Json[] | undefined> {
  const response = await ask(subject, "tools/list");
  return response.kind === "result" ? listOrEmpty(response.result.tools) : undefined;
}

export const stableList: Probe = {
  name: "stable-list",
  sections: ["server/tools#list-changed-notification", "server/tools#capabilities"],
  mend: "list the same tools in the same order, since a change empties the model's prompt cache",
  async run(subject) {
    if (subject.session.tools.size === 0) return undefined;
    let [first = [], second = []] = [await toolsOf(subject), await toolsOf(subject)];
    // A server may add tools just after the handshake, if it says so.
    if (!sameJson(first, second) && subject.session.toolsChanged)
      [first, second] = [second, (await toolsOf(subject)) ?? []];
    if (sameJson(first, second)) return KEPT;
    const index = [...first, null].findIndex((tool, at) => !sameJson(tool, second[at] ?? false));
    const [expected, actual] = [first, second].map((tools) => JSON.stringify(tools[index]) ?? "(no more tools)");
    const name = member(first[index] ?? second[index], "name");
    return broken(isModern(subject) ? "SHOULD" : "described", {
      message: `two lists in a row differ, from the tool ${name} on`,
      expected,
      actual,
    });
  },
};

export const unknownMethod: Probe = {
  name: "unknown-method",
  sections: ["basic#responses", "basic#error-codes"],
  mend: `answer with error ${METHOD_NOT_FOUND}; over HTTP, 2026-07-28 also wants the status 404`,
  survival: "MUST",
  async run(subject) {
    const response = await ask(subject, "refrain/no-such-method");
    if (response.kind === "result") return broken("MUST", "the server answered an unknown method with a result");
    const isNotFound = response.kind === "error" && response.code === METHOD_NOT_FOUND;
    if (!isModern(subject) || subject.settings.url === undefined)
      return isNotFound ? KEPT : improperRefusal(response, "an unknown method");
    if (!isNotFound) return broken("MUST", { ...reasonFor(response, "an unknown method"), hint: undefined });
    const status = httpErrorOf(response)?.status ?? 200;
    return status === 404 ? KEPT : broken("MUST", `the server refused an unknown method with HTTP ${status}, not 404`);
  },
};

export const unknownTool: Probe = {
  name: "unknown-tool",
  sections: ["server/tools#error-handling", "server/tools#error-handling"],
  mend: `answer with error ${INVALID_PARAMS}`,
  survival: "MUST",
  async run(subject) {
    const name = "refrain-no-such-tool";
    if (subject.session.tools.size === 0 || subject.session.tools.has(name)) return undefined;
    const response = await ask(subject, "tools/call", { name, arguments: {} });
    if (response.kind === "error") return KEPT;
    if (response.kind === "fault") return improperRefusal(response, "an unknown tool");
    const what = response.result.isError ? "a tool's error, not a JSON-RPC error" : "a success";
    return broken("described", `the server answered a call of an unknown tool with ${what}`);
  },
};

/** The first is allowed, and each of the others has a rule or a probe of its own. */
const NOT_FOR_PROTOCOL: readonly string[] = [LISTS_ENDED, LISTED_TWICE, ...Object.values(HTTP_BREACHES)];

export const protocol: Probe = {
  name: "protocol",
  sections: ["basic", "basic"],
  survival: "MUST",
  async run({ session, transport, options, breaches }) {
    const unlisted = await Promise.all(
      Object.keys(ENTRY_WORDS).map((list) =>
        entriesOf(session, list as OfferedList, options).then(
          (): readonly Problem[] => [],
          (error) => asFatal(error).problems,
        ),
      ),
    );
    transport.connection.audit.catchUp();
    const found = [...breaches].flatMap(([kind, problem]) => (NOT_FOR_PROTOCOL.includes(kind) ? [] : problem));
    const problems = [...found, ...unlisted.flat()];
    return problems.length === 0 ? KEPT : { kind: "broken", demand: "MUST", problems };
  },
};

export const badCursor: Probe = {
  name: "bad-cursor",
  sections: ["server/utilities/pagination#error-handling", "server/utilities/pagination#error-handling"],
  mend: `answer with error ${INVALID_PARAMS}`,
  survival: "MUST",
  async run(subject) {
    const list = ["tools", "prompts", "resources"].find((kind) => subject.session.info.capabilities[kind]);
    if (!list) return undefined;
    const response = await ask(subject, `${list}/list`, { cursor: "refrain-no-such-cursor" });
    if (response.kind === "result")
      return broken("SHOULD", `the server took a cursor that it never gave, in ${list}/list`);
    if (response.kind === "fault") return improperRefusal(response, "a bad cursor");
    return response.code === INVALID_PARAMS ? KEPT : broken("SHOULD", reasonFor(response, "a bad cursor"));
  },
};

/** It names a request that was answered as the session began, as a cancellation does that comes too late. */
const LATE_CANCELLATION = { jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: 1 } };

export const cancellation: Probe = {
  name: "cancellation",
  sections: ["basic/utilities/cancellation#timing-considerations", "basic/patterns/cancellation#timing-considerations"],
  mend: "ignore the cancellation of a request that is not under way",
  survival: "MUST",
  async run(subject) {
    // There, a request is cancelled by closing its stream.
    if (isModern(subject) && subject.settings.url !== undefined) return undefined;
    await within(subject.options.timeoutMs, subject.transport.sendText(JSON.stringify(LATE_CANCELLATION)));
    return KEPT;
  },
};

export const notJson: Probe = {
  name: "not-json",
  sections: ["basic#messages", "basic#error-codes"],
  mend: "answer with error -32700, or ignore it, and read on",
  // No client may send this, so nothing is demanded of the server.
  survival: "described",
  async run({ transport, options }) {
    await within(options.timeoutMs, transport.sendText("this is not JSON"));
    return KEPT;
  },
};

export const exit: Probe = {
  name: "exit",
  sections: ["basic/lifecycle#shutdown", "basic/transports/stdio#shutdown"],
  mend: "exit at the end of standard input, or each host that quits may leave a process behind",
  async run(subject) {
    const { transport, settings, options } = subject;
    const { child } = transport;
    if (!child || settings.url !== undefined) return undefined;
    const { stopTimeoutMs = DEFAULT_STOP_TIMEOUT_MS } = settings;
    child.endInput();
    if (await within(stopTimeoutMs, child.ended, options.signal)) return KEPT;
    await child.stop();
    const message = `the server was still running ${formatDuration(stopTimeoutMs)} after its input was closed`;
    return broken(isModern(subject) ? "SHOULD" : "described", message);
  },
};
