import { spawn } from "node:child_process";
import { writeSync } from "node:fs";

const MIB = 2 ** 20;
export const text = (value) => ({ content: [{ type: "text", text: String(value) }] });

let calls = 0;
let overdue = null;

/**
 * Each tool gets the call: its `args`, `id` and `raw` text, `reply(result)`, and the channel to the client, with
 * `send(message)`, `write(text)` for bytes that are not framed, and `http` where there is a response.
 */
const BEHAVIOURS = {
  echo: ({ args, reply }) => reply(text(args.text ?? "ok")),
  /** How many calls this process has had, this one included. */
  count: ({ reply }) => reply(text(calls)),
  pid: ({ reply }) => reply(text(process.pid)),
  env: ({ args, reply }) => reply(text(process.env[args.text])),
  cwd: ({ reply }) => reply(text(process.cwd())),
  header: ({ args, reply, http }) => reply(text(http.req.headers[args.text])),
  /** The arguments as they were spelled on the wire, as text and as structured content. */
  mirror({ id, raw, send }) {
    const spelled = /"arguments":(\{[^}]*\})/.exec(raw)[1];
    const content = JSON.stringify(text(spelled).content);
    send(`{"jsonrpc":"2.0","id":${id},"result":{"content":${content},"structuredContent":${spelled}}}`);
  },
  refuse: ({ id, args, send }) => send({ id, error: { code: Number(args.text ?? -32602), message: "no, thanks" } }),
  crash() {
    writeSync(2, "fatal: out of cheese\n");
    process.exit(7);
  },
  killed: () => process.kill(process.pid, "SIGKILL"),
  /** Crashes, and leaves a child that holds its pipes open. */
  orphan() {
    const child = spawn(process.execPath, ["-e", "setInterval(() => {}, 1000)"], { stdio: "inherit" });
    writeSync(2, `left ${child.pid}\n`);
    process.exit(7);
  },
  hang: () => writeSync(2, "waiting for a lock\n"),
  /** Responds only when the next call comes. */
  late({ reply }) {
    overdue = () => reply(text("late"));
  },
  twice({ id, send }) {
    send({ id, result: { resultType: "complete", ...text("ok") } }, "more");
    send({ id, result: text("again") });
  },
  unknown_id: ({ send }) => send({ id: 987654, result: text("ok") }),
  string_id: ({ id, send }) => send({ id: String(id), result: text("ok") }),
  null_id: ({ send }) => send({ id: null, error: { code: -32700, message: "Parse error" } }),
  malformed: ({ id, send }) => send(`{"jsonrpc":"2.0","id":${id},"result":{"content":[`),
  null_result: ({ id, send }) => send({ id, result: null }),
  empty_result: ({ reply }) => reply({}),
  wrong_shape: ({ reply }) => reply({ content: "just text" }),
  wrong_block: ({ reply }) => reply({ content: [{ type: "text", text: 5 }] }),
  /** Deep enough to overflow the stack of whatever walks it. */
  abyss: ({ id, send }) =>
    send(`{"jsonrpc":"2.0","id":${id},"result":{"content":${"[".repeat(1e5)}${"]".repeat(1e5)}}}`),
  latin1({ id, write, http }) {
    const message = JSON.stringify({ jsonrpc: "2.0", id, result: text("Växjö") });
    write(Buffer.from(http ? `data: ${message}\n\n` : `${message}\n`, "latin1")).then(() => http?.end());
  },
  /** A log line in Latin-1, and behind it a sound response that holds the replacement character. */
  latin1_log({ id, write }) {
    const message = JSON.stringify({ jsonrpc: "2.0", id, result: text("ok \ufffd") });
    write(Buffer.concat([Buffer.from("Växjö\n", "latin1"), Buffer.from(`${message}\n`)]));
  },
  wrong_error: ({ id, send }) => send({ id, error: "it broke" }),
  log_stdout({ reply, write }) {
    write("Connecting to the database\n");
    reply(text("ok"));
  },
  log_no_newline({ reply, write }) {
    write("Loading...");
    reply(text("ok"));
  },
  no_newline: ({ id, write }) => write(JSON.stringify({ jsonrpc: "2.0", id, result: text("ok") })),
  flood_stderr({ reply }) {
    process.stderr.write(`${"noise ".repeat(20)}\n`.repeat(100_000), () => reply(text("ok")));
  },
  flood_notifications({ reply, send }) {
    for (let n = 0; n < 20_000; n++)
      send({ method: "notifications/message", params: { level: "info", data: n } }, "more");
    reply(text("ok"));
  },
  huge: ({ args, reply }) => reply(text(`${"x".repeat(Number(args.text ?? 50) * MIB)}ok`)),
  /** One message that goes past the limit, and never ends. */
  async endless({ write, http }) {
    const block = "x".repeat(MIB);
    await write(http ? "data: " : "{");
    for (let n = 0; n < 260; n++) await write(block);
  },
  ping_first({ reply, send, awaitReply }) {
    awaitReply("p1", ({ result }) => reply(text(JSON.stringify(result))));
    send({ id: "p1", method: "ping" }, "more");
  },
  grow({ reply, send }) {
    BEHAVIOURS.grown = BEHAVIOURS.echo;
    send({ method: "notifications/tools/list_changed" }, "more");
    reply(text("ok"));
  },
  http_401: ({ http }) => http.writeHead(401, { "www-authenticate": "Bearer" }).end("token expired"),
  http_500: ({ http }) => http.writeHead(500).end("database is down"),
  html: ({ http }) => http.writeHead(200, { "content-type": "text/html" }).end("<h1>Sign in</h1>"),
  expire({ http, forgetSession }) {
    forgetSession();
    http.writeHead(404).end("Session not found");
  },
  /** Drops the connection before any byte of the response. */
  reset: ({ http }) => http.socket.destroy(),
  die_in_stream: async ({ write, http }) => {
    await write('data: {"jsonrpc":"2.0",');
    http.socket.destroy();
  },
  end_stream: ({ write, http }) => write(": nothing more\n\n").then(() => http.end()),
  /** Ends the stream early, and responds on the one that resumes it. */
  resume: ({ id, write, http, onResume }) => {
    onResume({ id, result: text("ok") });
    write("id: 1\nretry: 1\ndata:\n\n").then(() => http.end());
  },
};

const INPUT = { type: "object", properties: { text: { type: "string" } } };
export const toolList = () => Object.keys(BEHAVIOURS).map((name) => ({ name, inputSchema: INPUT }));

export function callTool(name, call) {
  calls++;
  overdue?.();
  overdue = null;
  if (Object.hasOwn(BEHAVIOURS, name)) BEHAVIOURS[name](call);
  else call.send({ id: call.id, error: { code: -32602, message: `Unknown tool: ${name}` } });
}
