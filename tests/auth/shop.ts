import { toNodeHandler } from "@modelcontextprotocol/node";
import { InvalidTokenError } from "@modelcontextprotocol/sdk/server/auth/errors.js";
import { requireBearerAuth } from "@modelcontextprotocol/sdk/server/auth/middleware/bearerAuth.js";
import { createMcpExpressApp } from "@modelcontextprotocol/sdk/server/express.js";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { SSEServerTransport } from "@modelcontextprotocol/sdk/server/sse.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { createMcpHandler, McpServer as ModernServer } from "@modelcontextprotocol/server";
import { z } from "zod";
import { listen } from "./listen.ts";

export const KINDS = ["legacy", "sse", "modern"];

const text = (value) => ({ content: [{ type: "text", text: value }] });

function withTools(server, shop) {
  const order = { inputSchema: z.object({ id: z.number() }) };
  server.registerTool("get_order", { ...order, annotations: { readOnlyHint: true } }, ({ id }) => text(`order ${id}`));
  server.registerTool("delete_order", order, ({ id }) => {
    shop.deleted.push(id);
    return text(`deleted ${id}`);
  });
  server.registerTool("show_headers", {}, () => text(JSON.stringify(shop.requests.at(-1).headers)));
  return server;
}

/** Serves MCP in that kind's way, on the official SDKs. */
function mcpHandler(kind, shop) {
  const identity = { name: "shop", version: "1.0.0" };
  if (kind === "modern") {
    const handler = createMcpHandler(() => withTools(new ModernServer(identity), shop), { legacy: "reject" });
    return (request, response) => toNodeHandler(handler)(request, response, request.body);
  }
  const sessions = new Map();
  const serve = (transport) => withTools(new McpServer(identity), shop).connect(transport);
  if (kind === "sse") {
    return (request, response) => {
      if (request.method === "POST")
        return sessions.get(request.query.sessionId).handlePostMessage(request, response, request.body);
      const transport = new SSEServerTransport("/mcp", response);
      sessions.set(transport.sessionId, transport);
      return serve(transport);
    };
  }
  return async (request, response) => {
    let transport = sessions.get(request.headers["mcp-session-id"]);
    if (!transport) {
      transport = new StreamableHTTPServerTransport({
        sessionIdGenerator: () => crypto.randomUUID(),
        onsessioninitialized: (id) => sessions.set(id, transport),
      });
      await serve(transport);
    }
    await transport.handleRequest(request, response, request.body);
  };
}

/** The SDK's own check of a bearer token. Only the scope `write` may delete an order. */
function guard(shop, { issuer, tokens }, resourceMetadataUrl) {
  const verifier = {
    async verifyAccessToken(token) {
      if (tokens?.[token]) return { token, scopes: tokens[token].split(" "), expiresAt: Date.now() };
      const found = await issuer?.find(token);
      if (found?.aud !== shop.url) throw new InvalidTokenError("that token is not for this shop");
      return { token, scopes: found.scope?.split(" ") ?? [], expiresAt: found.exp };
    },
  };
  return (request, response, next) => {
    const requiredScopes = request.body?.params?.name === "delete_order" ? ["write"] : [];
    return requireBearerAuth({ verifier, requiredScopes, resourceMetadataUrl })(request, response, next);
  };
}

/**
 * An MCP server with the tools `get_order(id)`, `delete_order(id)` and `show_headers()`. It takes the tokens of
 * `issuer`, and the fixed `tokens`, each with its scopes; with neither it is open to all.
 * `before` is a middleware ahead of that check, and `admitted` one behind it. `documents(origin)` gives further JSON, by path.
 * `requests` has the `method`, `headers` and `status` of each request to /mcp, `refusals()` those whose token
 * was refused, and `settings` is its place in a rondo.
 */
export async function startShop(options = {}) {
  const { kind = "legacy", issuer, tokens, tls, before, admitted, metadata } = options;
  const { metadataPath = "/.well-known/oauth-protected-resource/mcp" } = options;
  const listener = await listen(tls);
  const url = `${listener.origin}/mcp`;
  const shop = {
    ...listener,
    url,
    settings: { url, ...(kind === "sse" && { transport: kind }) },
    requests: [],
    deleted: [],
  };
  shop.refusals = () =>
    shop.requests.filter(({ status, headers }) => headers.authorization && [401, 403].includes(status));
  const app = createMcpExpressApp();
  for (const [path, fields] of Object.entries(options.documents?.(listener.origin) ?? {}))
    app.get(path, (_, response) => response.json(fields));
  if (issuer)
    app.get(metadataPath, (_, response) =>
      response.json({ resource: url, authorization_servers: [issuer.url], ...metadata }),
    );
  app.all("/mcp", (request, response, next) => {
    const seen = { method: request.body?.method ?? request.method, headers: request.headers };
    shop.requests.push(Object.defineProperty(seen, "status", { get: () => response.statusCode }));
    return before ? before(request, response, next) : next();
  });
  if (issuer || tokens) app.all("/mcp", guard(shop, options, listener.origin + metadataPath));
  if (admitted) app.all("/mcp", admitted);
  app.all("/mcp", mcpHandler(kind, shop));
  listener.http.on("request", app);
  return shop;
}

export const rondoFor = (server, ...steps) => `server: ${JSON.stringify(server)}\nrondo: ${JSON.stringify(steps)}\n`;

export const GET_ORDER = { tool: "get_order", args: { id: 7 }, expect: { equals: "order 7" } };
export const DELETE_ORDER = { tool: "delete_order", args: { id: "<<id>>" }, expect: { equals: "deleted <<id>>" } };

export const ids = (count) => Array.from({ length: count }, (_, index) => index + 1);
export const idTable = (count) => `id\n${ids(count).join("\n")}\n`;

/** All that a run printed and reported. */
export const allText = (run) =>
  [run.stdout, run.stderr, JSON.stringify([run.json, run.csv]), run.tap.text, run.junit.text, run.html.text].join("\n");
