// What a server that costs next to nothing answers. `echo` gives its message back.
const inputSchema = {
  type: "object",
  properties: { message: { type: "string" }, ms: { type: "number" }, rounds: { type: "number" } },
};

/** @type {(method: string, params: any) => object} */
export function resultOf(method, params) {
  if (method === "tools/call") return { content: [{ type: "text", text: params.arguments.message }] };
  if (method === "tools/list") return { tools: [{ name: "echo", inputSchema }] };
  return {
    protocolVersion: params?.protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "echo", version: "1" },
  };
}
