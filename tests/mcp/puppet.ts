import { join } from "node:path";
import { connect } from "../../src/mcp/connect.ts";

export const MODERN = "2026-07-28";
export const ERAS = ["legacy", MODERN];

export const message = (fields) => JSON.stringify({ jsonrpc: "2.0", ...fields });

/** A response to the call under way. `body` is JSON text, so that a test decides how its numbers are spelled. */
export const responseWith = (field, body) => `{"jsonrpc":"2.0","id":$ID,"${field}":${body}}`;
export const OK = responseWith("result", '{"content":[]}');

/** Connects to tests/servers/puppet.ts from this process, so that a test can also spy on the SDKs. */
export async function puppet(protocol, flags = [], options = {}) {
  const warnings = [];
  const args = [join(import.meta.dir, "../servers/puppet.ts"), ...(protocol === MODERN ? ["--modern"] : []), ...flags];
  const session = await connect(
    { command: process.execPath, args, env: {}, headers: {}, transport: "http", protocol },
    { timeoutMs: 30_000, notify: (_level, problem) => warnings.push(problem), ...options },
  );
  const call = (name, args, options) =>
    session.request({ method: "tools/call", params: { name, arguments: args } }, { timeoutMs: 30_000, ...options });
  const receivedLines = async () => (await call("received", {})).response.result.structuredContent.received;
  return {
    session,
    warnings,
    /** Makes a call during which the server writes these lines, and gives the response. */
    write: async (lines, options) => (await call("write", { lines }, options)).response,
    receivedLines,
    received: async () => (await receivedLines()).map((line) => JSON.parse(line)),
    [Symbol.asyncDispose]: () => session.close(),
  };
}
