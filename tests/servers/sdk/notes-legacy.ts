// The notes server on the 1.x SDK: `bun notes-legacy.ts [--http PORT]`.
import { InMemoryTaskMessageQueue, InMemoryTaskStore } from "@modelcontextprotocol/sdk/experimental/tasks";
import { completable } from "@modelcontextprotocol/sdk/server/completable.js";
import { McpServer, ResourceTemplate } from "@modelcontextprotocol/sdk/server/mcp.js";
import { SubscribeRequestSchema, UnsubscribeRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { serveLegacy } from "./legacy-transports.ts";
import { CAPABILITIES, offerNotes, SAMPLING, TOPIC } from "./notes.ts";
import { NAME_FORM, text } from "./tools.ts";

function offerTask(server) {
  async function research(topic, taskId, taskStore) {
    await taskStore.updateTaskStatus(taskId, "input_required");
    const question = { message: "Who asks?", requestedSchema: NAME_FORM };
    const { content } = await server.server.elicitInput(question, { relatedTask: { taskId } });
    if (topic !== "forever") await taskStore.storeTaskResult(taskId, "completed", text(`${topic} for ${content.name}`));
  }
  const config = { inputSchema: TOPIC.shape, execution: { taskSupport: "required" } };
  server.experimental.tasks.registerToolTask("research", config, {
    async createTask({ topic }, { taskStore }) {
      const task = await taskStore.createTask({ pollInterval: 5 });
      void research(topic, task.taskId, taskStore);
      return { task };
    },
    getTask: (_args, { taskId, taskStore }) => taskStore.getTask(taskId),
    getTaskResult: (_args, { taskId, taskStore }) => taskStore.getTaskResult(taskId),
  });
}

function makeServer() {
  const server = new McpServer(
    { name: "notes", version: "1.0.0" },
    {
      capabilities: { ...CAPABILITIES, tasks: { cancel: {}, requests: { tools: { call: {} } } } },
      taskStore: new InMemoryTaskStore(),
      taskMessageQueue: new InMemoryTaskMessageQueue(),
    },
  );
  const inner = server.server;
  const subscribed = new Set();
  const changing =
    (change) =>
    ({ params }) => {
      subscribed[change](params.uri);
      return {};
    };
  inner.setRequestHandler(SubscribeRequestSchema, changing("add"));
  inner.setRequestHandler(UnsubscribeRequestSchema, changing("delete"));
  offerNotes(server, {
    completable,
    ResourceTemplate,
    promptArguments: (shape) => shape,
    updated: (uri) => subscribed.has(uri) && inner.sendResourceUpdated({ uri }),
    call: ({ _meta = {}, sendNotification, sessionId }) => ({
      meta: _meta,
      capabilities: inner.getClientCapabilities(),
      notify: sendNotification,
      // The SDK's own method would send it on the session's stream, where it may overtake the progress.
      log: (level, data) =>
        inner.isMessageIgnored(level, sessionId) ||
        sendNotification({ method: "notifications/message", params: { level, data } }),
    }),
  });
  server.registerTool("summarise", {}, async ({ requestId }) =>
    text((await inner.createMessage(SAMPLING, { relatedRequestId: requestId })).content.text),
  );
  server.registerTool("roots", {}, async ({ requestId }) =>
    text(JSON.stringify(await inner.listRoots(undefined, { relatedRequestId: requestId }))),
  );
  offerTask(server);
  return server;
}

// A task that never ends would otherwise keep it running.
if (!process.argv.includes("--http")) process.stdin.on("end", () => process.exit());
await serveLegacy(makeServer);
