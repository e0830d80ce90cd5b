import { parseArgs } from "node:util";
import { SSEServerTransport } from "@modelcontextprotocol/sdk/server/sse.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { listen } from "../listen.ts";

/** Serves the 1.x SDK's servers, one for each session: on stdio, or with `--http PORT` or `--sse PORT`. */
export async function serveLegacy(makeServer) {
  const sessions = new Map();

  async function streamable(request, response) {
    const id = request.headers["mcp-session-id"];
    if (id) return sessions.get(id)?.handleRequest(request, response) ?? response.writeHead(404).end();
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: () => crypto.randomUUID(),
      onsessioninitialized: (made) => sessions.set(made, transport),
    });
    await makeServer().connect(transport);
    await transport.handleRequest(request, response);
  }

  async function sse(request, response) {
    if (request.method === "GET") {
      const transport = new SSEServerTransport("/messages", response);
      sessions.set(transport.sessionId, transport);
      return makeServer().connect(transport);
    }
    const transport = sessions.get(new URLSearchParams(request.url.split("?")[1]).get("sessionId"));
    return transport ? transport.handlePostMessage(request, response) : response.writeHead(405).end();
  }

  const { values } = parseArgs({ options: { http: { type: "string" }, sse: { type: "string" } } });
  if (values.http) listen(values.http, "/mcp", streamable);
  else if (values.sse) listen(values.sse, "/sse", sse);
  else await makeServer().connect(new StdioServerTransport());
}
