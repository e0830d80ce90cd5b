// A server on the 1.x SDK: `bun legacy.ts [--http PORT | --sse PORT]`.
import { InMemoryTaskStore } from "@modelcontextprotocol/sdk/experimental/tasks";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { z } from "zod";
import { serveLegacy } from "./legacy-transports.ts";
import { GREET, greeting, NAME_FORM, offerShared, text, WELCOME } from "./tools.ts";

function offerTask(server) {
  const config = { inputSchema: { topic: z.string() }, execution: { taskSupport: "required" } };
  server.experimental.tasks.registerToolTask("research", config, {
    async createTask({ topic }, { taskStore }) {
      const task = await taskStore.createTask({ pollInterval: 5 });
      setTimeout(() => taskStore.storeTaskResult(task.taskId, "completed", text(`All about ${topic}`)), 10);
      return { task };
    },
    getTask: (_args, { taskId, taskStore }) => taskStore.getTask(taskId),
    getTaskResult: (_args, { taskId, taskStore }) => taskStore.getTaskResult(taskId),
  });
}

function makeServer() {
  const capabilities = { tasks: { requests: { tools: { call: {} } } } };
  const server = new McpServer(
    { name: "fixture", version: "1.0.0" },
    { capabilities, taskStore: new InMemoryTaskStore() },
  );
  offerShared(server);
  offerTask(server);
  server.registerPrompt("welcome", { argsSchema: { name: z.string() } }, WELCOME);
  server.registerTool("greet", GREET, async (_args, { requestId }) => {
    const question = { message: "Who are you?", requestedSchema: NAME_FORM };
    return greeting(await server.server.elicitInput(question, { relatedRequestId: requestId }));
  });
  return server;
}

await serveLegacy(makeServer);
