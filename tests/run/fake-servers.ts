import { join } from "node:path";
import { unavailable } from "../../src/base/fatal.ts";
import { Secrets } from "../../src/base/secrets/secrets.ts";
import { Inputs } from "../../src/base/system/files/inputs.ts";
import { selectRondos } from "../../src/rondo/select.ts";
import { playContextOf } from "../../src/run/options.ts";
import { folder } from "../support/folder.ts";

const said = (text, more) => ({ kind: "result", result: { content: [{ type: "text", text }], ...more } });

/** `say` gives its `text` back, `fail` gives an error, and `crash` ends its server. */
const TOOLS = {
  say: ({ text = "" }) => said(String(text)),
  fail: () => said("it broke", { isError: true }),
  crash(_, session) {
    session.lost = { message: "the server exited with code 1" };
    return { kind: "fault", problem: session.lost };
  },
};

/** Stands in for `connect`. A server whose first argument is `broken` does not start. */
function fakeServers(log, onCall) {
  return async ({ args: [name] }) => {
    if (name === "broken") throw unavailable({ message: "cannot start the server" });
    log.push(`start ${name}`);
    const session = {
      tools: new Map(Object.keys(TOOLS).map((tool) => [tool, { name: tool, readOnly: false, definition: {} }])),
      takeUnreportedLoss: async () => undefined,
      refreshTools: async () => undefined,
      async request({ params }) {
        log.push([name, params.name, params.arguments.text].filter(Boolean).join(" "));
        onCall?.(params);
        const response = session.lost
          ? { kind: "fault", problem: session.lost }
          : TOOLS[params.name](params.arguments, session);
        return { response, durationMs: 1, questions: [] };
      },
      close: async () => void log.push(`stop ${name}`),
    };
    return session;
  };
}

/**
 * A rondo, read as a run would read it, on servers that live in this process and write what happens to `log`.
 * Unless it names one, its server is `main`.
 */
export async function prepared(yaml, { onCall, ...options } = {}) {
  const text = /^servers?:/m.test(yaml) ? yaml : `server: { command: fake, args: [main] }\n${yaml}`;
  const controller = new AbortController();
  const services = { secrets: new Secrets(), inputs: new Inputs(), signal: controller.signal, notify() {} };
  const [{ rondo }] = await selectRondos({ paths: [join(folder({ "t.rondo.yaml": text }), "t.rondo.yaml")] }, services);
  const rows = (await Array.fromAsync(rondo.table?.rows() ?? [])).flat();
  const log = [];
  const context = { ...playContextOf(options, services), connect: fakeServers(log, onCall) };
  return { rondo, rows, context, log, controller };
}
