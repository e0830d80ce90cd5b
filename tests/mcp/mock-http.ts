import { MODERN } from "./puppet.ts";

export const CACHED = { resultType: "complete", ttlMs: 0, cacheScope: "private" };
export const OK_RESULT = { content: [{ type: "text", text: "ok" }] };
export const tool = (fields) => ({ name: "t", inputSchema: { type: "object" }, ...fields });

export const rpc = (fields) => ({ jsonrpc: "2.0", ...fields });
export const event = (message) => `data: ${JSON.stringify(message)}\n\n`;
export const stream = (body) => new Response(body, { headers: { "content-type": "text/event-stream" } });

function usualResult({ method, params }, { capabilities = { tools: {} } }) {
  if (method === "initialize")
    return { protocolVersion: params.protocolVersion, capabilities, serverInfo: { name: "mock", version: "1" } };
  if (method === "server/discover") return { supportedVersions: [MODERN], capabilities };
  return method === "tools/list" ? { tools: [tool()] } : OK_RESULT;
}

/**
 * Streamable HTTP servers in this process, one at each path, for what no SDK would send. Each has the tool `t`, and is
 * well-behaved but for its script:
 *
 * - `capabilities`, and `headers` for every response;
 * - `results`: for each method, fields that go on top of its usual result;
 * - `before(params)`: messages that precede the result of a call;
 * - `respond(message, request)`: a Response in place of the usual one. Only a POST has a message.
 *
 * `seen` has the requests to each path, as `{ verb, headers, message }`.
 */
export function mockServers(scripts) {
  const seen = Object.fromEntries(Object.keys(scripts).map((name) => [name, []]));
  async function fetch(request) {
    const name = decodeURIComponent(new URL(request.url).pathname.slice(1));
    const script = scripts[name];
    const message = request.method === "POST" ? await request.json() : undefined;
    seen[name].push({ verb: request.method, headers: Object.fromEntries(request.headers), message });
    const own = await script.respond?.(message, request);
    if (own) return own;
    if (!message) return new Response(null, { status: 405 });
    const { id, method, params } = message;
    if (id === undefined || method === undefined) return new Response(null, { status: 202 });
    const era = request.headers.get("mcp-protocol-version") === MODERN && CACHED;
    const reply = rpc({ id, result: { ...era, ...usualResult(message, script), ...script.results?.[method] } });
    if (method !== "tools/call" || !script.before) return Response.json(reply, { headers: script.headers });
    return stream([...script.before(params).map(rpc), reply].map(event).join(""));
  }
  const server = Bun.serve({ hostname: "127.0.0.1", port: 0, idleTimeout: 0, fetch });
  return {
    seen,
    url: (name) => `${server.url}${encodeURIComponent(name)}`,
    [Symbol.asyncDispose]: () => server.stop(true),
  };
}
