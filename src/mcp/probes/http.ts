// The probes of the HTTP transports.

import { asFatal } from "../../base/fatal.ts";
import { member, tryParseJson } from "../../base/json.ts";
import type { Problem } from "../../base/problem.ts";
import { cutShort, deadlineOf } from "../../base/system/wait.ts";
import { CLIENT_INFO } from "../client/client.ts";
import { standardHeaders } from "../client/modern-headers.ts";
import { timedOut } from "../failure.ts";
import { HttpTransport } from "../http/http-transport.ts";
import { EVENT_STREAM, mediaType, networkProblem, readText } from "../http/responses.ts";
import { HTTP_BREACHES, StreamableHttpTransport } from "../http/streamable.ts";
import { asksToWait, factsOf, httpErrorIn } from "../http-error.ts";
import { LATEST_LEGACY, UNSUPPORTED_VERSION } from "../protocol.ts";
import type { HttpHeaders, OutgoingMessage } from "../transport/transport.ts";
import { broken, isModern, KEPT, type Probe, type ProbeResult, type Subject } from "./probe.ts";

/** The first revision with the header MCP-Protocol-Version. */
const WITH_VERSION_HEADER = "2025-06-18";

/** Aborted when a probe's time is up. */
export function signalFor({ options }: Subject): AbortSignal {
  return cutShort(deadlineOf(options), options.timeoutMs).signal as AbortSignal;
}

/** A harmless request, with what a client of 2026-07-28 adds to each. */
function listRequest(subject: Subject, version: string): OutgoingMessage {
  const _meta = {
    "io.modelcontextprotocol/protocolVersion": version,
    "io.modelcontextprotocol/clientInfo": CLIENT_INFO,
    "io.modelcontextprotocol/clientCapabilities": {},
  };
  return { id: `refrain-${crypto.randomUUID()}`, method: "tools/list", params: isModern(subject) ? { _meta } : {} };
}

interface Trial {
  /** What is sent, in words. */
  readonly what: string;
  readonly version?: string;
  readonly headers?: HttpHeaders;
  /** What the spec wants in place of this response, if it is wrong. */
  wanted(status: number, body: string): string | false;
}

/** Sends one HTTP request, and holds its response to a MUST. Over SSE, the request is that for the event stream. */
async function tried(subject: Subject, transport: HttpTransport, trial: Trial): Promise<ProbeResult> {
  const { what, version = subject.session.info.protocolVersion } = trial;
  const message = listRequest(subject, version);
  const headers = { ...(isModern(subject) && standardHeaders(version, message)), ...trial.headers };
  const signal = signalFor(subject);
  try {
    const response = await (transport instanceof StreamableHttpTransport
      ? transport.post(JSON.stringify({ jsonrpc: "2.0", ...message }), signal, headers)
      : transport.endpoint.fetch({ method: "GET", headers: { accept: EVENT_STREAM, ...headers }, signal }));
    const { status } = response;
    const body = mediaType(response) === EVENT_STREAM ? "" : await readText(response);
    if (!response.bodyUsed) await response.body?.cancel();
    if (status === 429) return { kind: "skipped", why: "the server asked us to wait" };
    const wanted = trial.wanted(status, body);
    const facts = response.ok ? undefined : factsOf({ headers: {}, body });
    return wanted ? broken("MUST", { message: `${what} got HTTP ${status}, not ${wanted}`, facts }) : KEPT;
  } catch (error) {
    const { timeoutMs } = subject.options;
    return broken("MUST", signal.aborted ? timedOut(what, timeoutMs) : networkProblem(error, transport.endpoint.url));
  }
}

export const origin: Probe = {
  name: "origin",
  sections: ["basic/transports#security-warning", "basic/transports/streamable-http#security-&-endpoint"],
  mend: "refuse every Origin but your own with 403, or a web page can reach the server by DNS rebinding",
  async run(subject) {
    if (!(subject.transport instanceof HttpTransport)) return undefined;
    // The earlier revisions name no status.
    const takesAny = subject.session.info.protocolVersion < LATEST_LEGACY;
    return tried(subject, subject.transport, {
      what: "a request from a foreign Origin",
      headers: { origin: "https://refrain.invalid" },
      wanted: (status) => status !== 403 && !(takesAny && status >= 400) && "403",
    });
  },
};

export const protocolVersion: Probe = {
  name: "protocol-version",
  sections: ["basic/transports#protocol-version-header", "basic/transports/streamable-http#protocol-version-header"],
  mend: "check the header MCP-Protocol-Version of every request",
  async run(subject) {
    const { transport, session } = subject;
    if (!(transport instanceof StreamableHttpTransport) || session.info.protocolVersion < WITH_VERSION_HEADER)
      return undefined;
    const version = "1900-01-01";
    return tried(subject, transport, {
      what: `a request in protocol ${version}`,
      version,
      headers: { "mcp-protocol-version": version },
      wanted(status, body) {
        if (!isModern(subject)) return status !== 400 && "400";
        const code = member(member(tryParseJson(body), "error"), "code");
        return (status !== 400 || code !== UNSUPPORTED_VERSION) && `400 with error ${UNSUPPORTED_VERSION}`;
      },
    });
  },
};

/** The handshake has shown these already. */
function audited({ breaches }: Subject, kind: string): ProbeResult {
  const breach = breaches.get(kind);
  return breach ? broken("MUST", breach) : KEPT;
}

export const notification: Probe = {
  name: "notification",
  // A client of 2026-07-28 posts none.
  sections: ["basic/transports#sending-messages-to-the-server", undefined],
  mend: "answer a notification with 202 and no body",
  run: async (subject) =>
    subject.transport instanceof StreamableHttpTransport ? audited(subject, HTTP_BREACHES.notification) : undefined,
};

export const sessionId: Probe = {
  name: "session-id",
  sections: ["basic/transports#session-management", undefined],
  mend: "use only the characters from ! to ~, as a UUID does",
  async run(subject) {
    const hasSession = subject.transport instanceof StreamableHttpTransport && subject.transport.hasSession;
    return hasSession ? audited(subject, HTTP_BREACHES.sessionId) : undefined;
  },
};

export const secondSession: Probe = {
  name: "second-session",
  sections: ["basic/lifecycle#initialization", "server/tools#capabilities"],
  mend: "give each client a transport and a server object of its own",
  survival: "MUST",
  async run({ settings, connect }) {
    if (settings.url === undefined) return undefined;
    try {
      await (await connect()).close();
      return KEPT;
    } catch (error) {
      const problem = asFatal(error).problems[0] as Problem;
      if (asksToWait(httpErrorIn(problem))) return { kind: "skipped", why: "the server asked us to wait" };
      return broken("MUST", { ...problem, message: `beside the first session, ${problem.message}`, hint: undefined });
    }
  },
};
