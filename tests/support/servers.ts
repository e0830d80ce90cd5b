import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "../../scripts/compile.ts";
import { quoteCommand } from "../../src/base/system/process/shell.ts";
import { folder } from "./folder.ts";

// Each server is `{ command, args }`. As JSON, that is also its YAML: `server: ${JSON.stringify(everything)}`.

const real = (name, ...args) => ({
  command: "node",
  args: [join(root, "node_modules/@modelcontextprotocol", name, "dist/index.js"), ...args],
});
const fixture = (file, ...flags) => ({
  command: process.execPath,
  args: [join(root, "tests/servers", file), ...flags],
});

export const everything = real("server-everything");
export const filesystem = (...folders) => real("server-filesystem", ...folders);
/** Give it MEMORY_FILE_PATH under `env`, or it writes into node_modules. */
export const memory = real("server-memory");

/**
 * On the official SDKs, with the tools `echo(text)`, `add(a, b)`, `fail(message)`, `wait(ms)`, `route(region)` and
 * `greet()`, which asks for a name; the resource `fixture://motto`; and the prompt `welcome(name)`.
 * The legacy one also has `research(topic)`, which runs only as a task.
 */
export const legacy = fixture("sdk/legacy.ts");
export const dualEra = fixture("sdk/modern.ts");
export const modernOnly = fixture("sdk/modern.ts", "--modern-only");

/** On the official SDKs too, with all that lies beyond plain tools. tests/servers/sdk/notes.ts lists it. */
export const legacyNotes = fixture("sdk/notes-legacy.ts");
export const modernNotes = fixture("sdk/notes-modern.ts");

/** Starts quickly, and behaves well unless asked. Its flags and tools are in tests/servers/faulty. */
export const faulty = (...flags) => fixture("faulty/main.ts", ...flags);

/** Keeps every rule of `refrain check`, unless asked. Its flags are in tests/servers/checked.ts. */
export const checked = (...flags) => fixture("checked.ts", ...flags);

/** A bookshop with the bugs of tests/servers/planted/bugs.ts, or with none under `--mended`. */
export const planted = (...flags) => fixture("planted/main.ts", ...flags);

/** For `--server`. */
export const commandLine = ({ command, args }) => quoteCommand([command, ...args]);

/** A fixture as an HTTP server for Refrain to start. `transport` is `http` or, for the legacy one, `sse`. */
export function startedOnPort({ command, args }, transport = "http") {
  const url = `http://127.0.0.1:<<port>>/${transport === "sse" ? "sse" : "mcp"}`;
  return { command, args: [...args, `--${transport}`, "<<port>>"], url, transport };
}

/** Starts a fixture on 127.0.0.1, and gives `{ url, stop }`. `await using` stops it too. */
export async function serveHttp({ command, args }, transport = "http") {
  const child = Bun.spawn([command, ...args, `--${transport}`, "0"], { stdout: "pipe", stderr: "ignore" });
  const kill = () => child.kill("SIGKILL");
  process.on("exit", kill);
  const stop = async () => {
    process.off("exit", kill);
    kill();
    await child.exited;
  };
  const { value } = await child.stdout.getReader().read();
  if (!value) throw new Error(`the server did not start: ${args.join(" ")}`);
  return { url: Buffer.from(value).toString().trim(), stop, [Symbol.asyncDispose]: stop };
}

/** A zombie has ended too; it only waits for a parent to notice. */
export function isRunning(pid) {
  try {
    process.kill(pid, 0);
    return !existsSync("/proc/self") || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

/** What faulty servers that were given `flags` have seen: `lines()`, their `pids()`, and those still `running()`. */
export function serverLog() {
  const path = join(folder({ log: "" }), "log");
  const lines = () => readFileSync(path, "utf8").split("\n").filter(Boolean);
  const pids = () => lines().flatMap((line) => (line.startsWith("pid ") ? [Number(line.slice(4))] : []));
  return { flags: ["--log", path], lines, pids, running: () => pids().filter(isRunning) };
}
