import { expect, test } from "bun:test";
import { join } from "node:path";
import { root } from "../../scripts/compile.ts";
import { playObject, statuses } from "./rows.ts";

const script = join(root, "tests/servers/fastmcp_server.py");
const hasFastMcp = (command) =>
  Bun.which(command) && Bun.spawnSync([command, "-c", "import mcp.server.fastmcp"]).success;
const python = [process.env.REFRAIN_TEST_PYTHON, "python3"].filter(Boolean).find(hasFastMcp);
if (!python) console.warn("skipped: no Python with the mcp package; name one in REFRAIN_TEST_PYTHON");

const TABLE = `a,sum,width,scale,area,fails
1,2,1.5,,3.0,
9007199254740992,9007199254740993,2,10,40.0,
1,2,-1,,negative,true
1,3,1,,2.0,
`;
const rondo = [
  { tool: "add", args: { a: "<<a>>", b: 1 }, expect: { json: { result: "<<sum>>" } } },
  {
    tool: "area",
    args: { box: { width: "<<width>>", height: 2 }, scale: "<<scale>>" },
    expect: { is_error: "<<fails>>", contains: "<<area>>" },
  },
  {
    tool: "journal",
    answers: [{ sample: "calm" }],
    expect: { json: { summary: "calm" }, notifications: [{ params: { progress: 2 } }] },
  },
  { tool: "sketch", expect: { notifications: [{ method: "notifications/message", params: { data: "drawing" } }] } },
  { prompt: "review", args: { lang: "go" }, expect: { contains: "go" } },
  { resource: "notes://day/monday", expect: { contains: "monday" } },
  { request: "prompts/list" },
  { request: "resources/templates/list" },
];

test.skipIf(!python).each([
  ["stdio", { args: [script] }],
  ["HTTP", { args: [script, "<<port>>"], url: "http://127.0.0.1:<<port>>/mcp" }],
])("Python's FastMCP on %s", async (_name, settings) => {
  const server = { command: python, ...settings };
  const run = await playObject({ server, rondo }, ["--data", "t.csv"], { files: { "t.csv": TABLE } });
  expect(statuses(run)).toEqual(["passed", "passed", "passed", "failed"]);
  expect(run.json.notices).toEqual([]);
});
