// A bookshop with the bugs that bugs.ts lists: `bun main.ts [--mended]`.
// No call changes what a later one sees, so each bug repeats.
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { refuse } from "./answers.ts";
import { checkInput, TOOLS } from "./shop.ts";

// McpServer would turn a result that breaks its outputSchema into a refusal, and so hide those bugs.
const server = new Server({ name: "bookshop", version: "1.0.0" }, { capabilities: { tools: {} } });

server.setRequestHandler(ListToolsRequestSchema, () => ({
  tools: [...TOOLS.values()].map(({ run, checkedAs, ...listed }) => listed),
}));

server.setRequestHandler(CallToolRequestSchema, ({ params }) => {
  const tool = TOOLS.get(params.name);
  if (!tool) return refuse(`Tool ${params.name} not found`);
  const { args, complaint } = checkInput(tool, params.arguments ?? {});
  return complaint ? refuse(`Invalid arguments for tool ${tool.name}: ${complaint}`) : tool.run(args);
});

await server.connect(new StdioServerTransport());
