// The client that the suite starts: it turns a scenario into a rondo, and plays that with the binary.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { tempFolder } from "../../src/base/system/files/temp.ts";
import { root } from "../compile.ts";

type Step = Record<string, unknown>;

const { MCP_CONFORMANCE_SCENARIO = "", MCP_CONFORMANCE_PROTOCOL_VERSION, MCP_CONFORMANCE_CONTEXT = "{}" } = process.env;
const protocol = MCP_CONFORMANCE_PROTOCOL_VERSION === "2026-07-28" ? "2026-07-28" : "legacy";
const url = process.argv.at(-1) as string;
const folder = tempFolder().path;
const rondo = join(folder, "scenario.rondo.yaml");

/** The suite gives the credentials but not their issuer, which a user would know. So that is read from the server. */
async function credentials(): Promise<object> {
  const { client_id, client_secret, private_key_pem, signing_algorithm } = JSON.parse(MCP_CONFORMANCE_CONTEXT);
  const metadata = await fetch(new URL("/.well-known/oauth-protected-resource/mcp", url));
  const [issuer] = (await metadata.json()).authorization_servers;
  if (client_secret) return { issuer, client_id, client_secret };
  writeFileSync(join(folder, "client.pem"), private_key_pem);
  return { issuer, client_id, private_key: "client.pem", algorithm: signing_algorithm };
}

// The suite checks a capability only if it is declared.
const roots = MCP_CONFORMANCE_SCENARIO === "request-metadata" ? [folder] : undefined;
const server = {
  url,
  protocol,
  roots,
  auth: MCP_CONFORMANCE_SCENARIO.startsWith("auth/") ? await credentials() : undefined,
};

function refrain(command: string, steps: readonly Step[]): number {
  writeFileSync(rondo, JSON.stringify({ server, rondo: steps }));
  const binary = join(root, "dist", "refrain");
  return Bun.spawnSync([binary, command, rondo, "--timeout", "10s"], { stdio: ["ignore", "inherit", "inherit"] })
    .exitCode;
}

/** The server's tools as Refrain sees them. */
function lockedTools(): Record<string, { inputSchema: unknown }> {
  const code = refrain("lock", [{ tool: "any" }]);
  if (code !== 0) process.exit(code);
  return JSON.parse(readFileSync(`${rondo}.lock`, "utf8")).servers.default;
}

const accept = (content: object): Step[] => [{ action: "accept", content }];

/** A scenario that is not here asks only that the client connects and lists the tools. */
const STEPS: Record<string, () => Step[]> = {
  tools_call: () => [{ tool: "add_numbers", args: { a: 2, b: 3 }, expect: { contains: "5" } }],
  "elicitation-sep1034-client-defaults": () => [
    { tool: "test_client_elicitation_defaults", answers: [{ action: "accept" }] },
  ],
  "auth/client-credentials-basic": () => [{ tool: "test-tool" }],
  "auth/client-credentials-jwt": () => [{ tool: "test-tool" }],
  "sse-retry": () => [{ tool: "test_reconnection", expect: { contains: "completed" } }],
  "sep-2322-client-request-state": () => [
    { tool: "test_mrtr_echo_state", answers: accept({ confirmed: true }) },
    { tool: "test_mrtr_unrelated" },
    { tool: "test_mrtr_no_state", answers: accept({ confirmed: true }) },
    { tool: "test_mrtr_no_result_type" },
  ],
  "request-metadata": () => [
    { request: "tools/list" },
    { tool: "any", when: "false", answers: [{ sample: "text" }, { action: "cancel" }] },
  ],
  "http-standard-headers": () => [
    { tool: "test_headers" },
    { list_resources: true, grab: ".0", echo: "uri" },
    { resource: "<<uri>>" },
    { request: "prompts/list" },
    { prompt: "test_prompt" },
  ],
  "http-custom-headers": () =>
    JSON.parse(MCP_CONFORMANCE_CONTEXT).toolCalls.map((call: Step) => ({ tool: call.name, args: call.arguments })),
  "http-invalid-tool-headers": () => Object.keys(lockedTools()).map((tool) => ({ tool, args: { region: "eu" } })),
  "json-schema-2020-12-preservation": () => [
    { tool: "json_schema_echo", args: { schema: lockedTools().json_schema_2020_12_tool?.inputSchema } },
  ],
};

const steps = STEPS[MCP_CONFORMANCE_SCENARIO];
process.exitCode = steps ? refrain("play", steps()) : refrain("validate", [{ tool: "any", allow_unlisted: true }]);
