// The notes server on the 2.x SDK, in 2026-07-28 alone: `bun notes-modern.ts [--http PORT]`.
import { parseArgs } from "node:util";
import { toNodeHandler } from "@modelcontextprotocol/node";
import {
  CLIENT_CAPABILITIES_META_KEY,
  completable,
  createMcpHandler,
  inputRequired,
  McpServer,
  ResourceTemplate,
} from "@modelcontextprotocol/server";
import { InMemoryTaskStore, TasksExtension } from "@modelcontextprotocol/server/ext/tasks";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";
import { listen } from "../listen.ts";
import { CAPABILITIES, offerNotes, SAMPLING, TOPIC } from "./notes.ts";
import { NAME_FORM, text } from "./tools.ts";

const NO_INPUT = { inputSchema: z.object({}) };
const store = new InMemoryTaskStore();
const tasks = new TasksExtension(store, { defaultPollIntervalMs: 10 });

async function research(topic, task) {
  const { who } = await task.requireInput({
    who: inputRequired.elicit({ message: "Who asks?", requestedSchema: NAME_FORM }),
  });
  if (topic !== "forever") await task.complete(text(`${topic} for ${who.content.name}`));
}

/** A tool that asks one thing, and answers with what `show` makes of the reply. */
const asking =
  (request, show) =>
  (_args, { mcpReq: { inputResponses } }) =>
    inputResponses?.only ? text(show(inputResponses.only)) : inputRequired({ inputRequests: { only: request } });

function makeServer() {
  const server = new McpServer(
    { name: "notes", version: "2.0.0" },
    { capabilities: CAPABILITIES, extensions: [tasks] },
  );
  offerNotes(server, {
    completable,
    ResourceTemplate,
    promptArguments: z.object,
    updated: (uri) => (http ? http.notify.resourceUpdated(uri) : server.server.sendResourceUpdated({ uri })),
    toolsChanged: () => http?.notify.toolsChanged(),
    call: ({ mcpReq: { _meta = {}, envelope, notify, log } }) => ({
      meta: _meta,
      capabilities: envelope[CLIENT_CAPABILITIES_META_KEY],
      notify,
      log,
    }),
  });
  server.registerTool(
    "summarise",
    NO_INPUT,
    asking(inputRequired.createMessage(SAMPLING), ({ content }) => content.text),
  );
  server.registerTool("roots", NO_INPUT, asking(inputRequired.listRoots(), JSON.stringify));
  server.registerTool("nothing", { ...NO_INPUT, outputSchema: z.null() }, () => ({
    ...text("no note"),
    structuredContent: null,
  }));
  server.registerTool("research", { inputSchema: TOPIC }, async ({ topic }, context) => {
    const created = await tasks.create(context);
    void research(topic, store.handle(created.taskId));
    return created;
  });
  return server;
}

const { values } = parseArgs({ options: { http: { type: "string" } } });
const http = values.http && createMcpHandler(makeServer, { legacy: "reject" });
if (http) listen(values.http, "/mcp", toNodeHandler(http));
else serveStdio(makeServer, { legacy: "reject" });
