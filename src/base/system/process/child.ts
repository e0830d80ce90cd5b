import { readdirSync, readFileSync, statSync } from "node:fs";
import { formatDuration } from "../../duration.ts";
import { asFatal, unavailable } from "../../fatal.ts";
import type { Problem } from "../../problem.ts";
import { errorCode, reasonOf } from "../errno.ts";
import { onExit } from "../exit.ts";
import { within } from "../wait.ts";
import { type CopyLog, ProcessLog } from "./log.ts";
import { quoteCommand, quoteWord } from "./shell.ts";

const POLL_MS = 2;
const POLLS_PER_CENSUS = 20;

/** Windows has no process groups. There, a process's tree stands in, for as long as its root lives. */
const HAS_GROUPS: boolean = process.platform !== "win32";

/** Whether any process of the group was there to get the signal. */
function signalGroup(leader: number, signal: "SIGTERM" | "SIGKILL" | 0): boolean {
  try {
    if (HAS_GROUPS) return process.kill(-leader, signal);
    if (signal === 0) return process.kill(leader, 0);
    return Bun.spawnSync(["taskkill", "/pid", String(leader), "/t", "/f"], { windowsHide: true }).success;
  } catch {
    return false;
  }
}

/** Whether Linux lists the group's processes, and all as ended. A container's first process may never reap them. */
function hasOnlyZombies(leader: number): boolean {
  if (process.platform !== "linux") return false;
  try {
    const members = readdirSync("/proc")
      .filter((name) => /^\d+$/.test(name))
      .map((pid) =>
        readFileSync(`/proc/${pid}/stat`, "utf8")
          .replace(/^.*\) /s, "")
          .split(" "),
      )
      .filter(([, , group]) => Number(group) === leader);
    // The fields are in proc_pid_stat(5). A zombie may have other threads that still run.
    return members.length > 0 && members.every(({ 0: state, 17: threads }) => state === "Z" && threads === "1");
  } catch {
    return false;
  }
}

/** Whether the group emptied within the time. No event tells of a process that is not our own child. */
async function groupEnds(leader: number, ms: number): Promise<boolean> {
  const until = performance.now() + ms;
  for (let polls = 1; signalGroup(leader, 0); polls++) {
    if (polls % POLLS_PER_CENSUS === 0 && hasOnlyZombies(leader)) break;
    if (performance.now() > until) return false;
    await Bun.sleep(POLL_MS);
  }
  return true;
}

/** How long a process gets to end once it has had each signal. */
const GRACE_MS = { term: 1000, kill: 200 } as const;
/** How long to wait for the last output of a process that has ended, since a descendant may hold its pipes open. */
const DRAIN_MS = 100;

interface ChildOptions {
  readonly cwd?: string;
  /** On top of our own environment. */
  readonly env?: Readonly<Record<string, string>>;
  /** The variables of our own that it does not inherit. */
  readonly withheld?: readonly string[];
  /** Gets the standard output, and opens the standard input. Without it, both go nowhere. */
  readonly onOutput?: (chunk: Uint8Array) => void;
  /** For a program that may log to either output, and whose input stays open. Gets both, which then count as its stderr. */
  readonly onLog?: (chunk: Uint8Array) => void;
  readonly copyLog?: CopyLog;
  /** Gets the standard error as it comes, and an empty text as the process ends. */
  readonly onStderr?: (text: string) => void;
}

/** How long a process gets to end once it is asked to. */
export interface StopPolicy {
  readonly timeoutMs: number;
  /** Told of a process that had to be forced. */
  onOverdue?(): void;
}

/** As long as the official clients give a server. */
export const DEFAULT_STOP_TIMEOUT_MS = 2000;

export interface Ending {
  readonly ok: boolean;
  /** Absent where a signal ended it. */
  readonly code?: number;
  /** How the process ended, such as `exited with code 3`. */
  readonly how: string;
}

type Subprocess = Bun.Subprocess<"pipe" | "ignore", "pipe" | "ignore", "pipe">;

function whyNotStarted(argv: readonly string[], cwd: string | undefined, error: unknown): Problem {
  const [command = ""] = argv;
  const start = `cannot start ${quoteWord(command)}`;
  const facts = [["command", quoteCommand(argv)]] as const;
  if (errorCode(error) !== "ENOENT") return { message: `${start}: ${reasonOf(error)}`, facts };
  if (cwd !== undefined && !statSync(cwd, { throwIfNoEntry: false })) {
    return { message: `${start}: its working folder ${cwd} does not exist`, facts };
  }
  const hint = /\s/.test(command)
    ? "no shell runs the command, so give the program and each of its arguments separately"
    : "check its spelling, and that it is installed and on the PATH";
  return { message: `${start}: command not found`, hint, facts };
}

/** How Node.js, Bun, Python and dash say that the script that they were given is not there. */
const NO_SCRIPT =
  /^ {2}requireStack: \[\]$|^error: Module not found "|^\S+: (?:can't open file '|No module named [\w.]+$|0: [cC]an(?:not|'t) open )/m;

/** Whether an exit only says that the program never ran. Shells and `env` say so with the codes 126 and 127. */
export function lacksProgram(code: number, stderr: string): boolean {
  return code === 126 || code === 127 || NO_SCRIPT.test(stderr);
}

function spawn(argv: readonly string[], { cwd, env, withheld = [], onOutput, onLog }: ChildOptions): Subprocess {
  const talk = onOutput || onLog ? "pipe" : "ignore";
  try {
    return Bun.spawn([...argv], {
      cwd,
      env: { ...process.env, ...Object.fromEntries(withheld.map((name) => [name, undefined])), ...env },
      stdio: [talk, talk, "pipe"],
      detached: HAS_GROUPS,
      windowsHide: true,
    });
  } catch (error) {
    throw unavailable(whyNotStarted(argv, cwd, error));
  }
}

const ignore = (): void => {};

/** A process in a group of its own, so that whatever it starts ends with it: on `stop`, or else when we exit. */
export class Child {
  /** Resolves when the process has ended and its output has been read. */
  readonly ended: Promise<Ending>;
  /** Resolves when the process's standard output is closed. */
  readonly outputEnded: Promise<void>;
  /** The process's standard error. */
  readonly log: ProcessLog;
  readonly #process: Subprocess;
  readonly #withdraw: () => void;
  readonly #endsWithInput: boolean;
  readonly #readers: { cancel(): Promise<void> }[] = [];
  #stopped?: Promise<void>;

  /** Throws a FatalError if the command cannot be started. */
  constructor(argv: readonly string[], options: ChildOptions) {
    const child = spawn(argv, options);
    this.#process = child;
    this.#withdraw = onExit(() => signalGroup(child.pid, "SIGKILL"));
    this.#endsWithInput = options.onOutput !== undefined;
    this.log = new ProcessLog(options.copyLog);
    const toLog = (): ((chunk: Uint8Array) => void) => {
      const [keep, decoder] = [this.log.open(), new TextDecoder()];
      return (chunk) => {
        keep(chunk);
        options.onStderr?.(decoder.decode(chunk, { stream: true }));
        options.onLog?.(chunk);
      };
    };
    this.outputEnded = this.#read(child.stdout, options.onOutput ?? toLog());
    const drained = Promise.all([this.outputEnded, this.#read(child.stderr, toLog())]);
    this.ended = child.exited.then(async (code) => {
      await within(DRAIN_MS, drained);
      this.log.end();
      options.onStderr?.("");
      const how = child.signalCode ? `was ended by ${child.signalCode}` : `exited with code ${code}`;
      return { ok: code === 0, code: child.signalCode ? undefined : code, how };
    });
  }

  /** Known a moment before `ended` resolves. */
  get hasExited(): boolean {
    return this.#process.exitCode !== null || this.#process.signalCode !== null;
  }

  /** A process that no longer reads is not an error here: it shows as an ending, or as silence. */
  write(text: string): void {
    const { stdin } = this.#process;
    try {
      const written = stdin?.write(text);
      if (written instanceof Promise) written.catch(ignore);
      const flushed = stdin?.flush();
      if (flushed instanceof Promise) flushed.catch(ignore);
    } catch {
      // The pipe is closed.
    }
  }

  endInput(): void {
    Promise.try(() => this.#process.stdin?.end()).catch(ignore);
  }

  /**
   * Ends every process of the group, ever less politely. One that we talk to is first asked by the end of its input,
   * and any other by SIGTERM. Without a policy, SIGTERM comes at once. Never rejects.
   */
  stop(policy?: StopPolicy): Promise<void> {
    this.#stopped ??= this.#stop(policy);
    return this.#stopped;
  }

  async #stop(policy: StopPolicy | undefined): Promise<void> {
    const { pid, exited } = this.#process;
    this.endInput();
    if (this.#endsWithInput && !(await within(policy?.timeoutMs ?? 0, exited))) policy?.onOverdue?.();
    const termMs = policy && !this.#endsWithInput ? policy.timeoutMs : GRACE_MS.term;
    if (signalGroup(pid, 0) && signalGroup(pid, "SIGTERM") && !(await groupEnds(pid, termMs))) {
      if (!this.#endsWithInput) policy?.onOverdue?.();
      signalGroup(pid, "SIGKILL");
      await groupEnds(pid, GRACE_MS.kill);
    }
    this.#withdraw();
    await within(GRACE_MS.kill, this.ended);
    for (const reader of this.#readers) reader.cancel().catch(ignore);
  }

  async #read(stream: ReadableStream<Uint8Array> | undefined, take: (chunk: Uint8Array) => void): Promise<void> {
    if (!stream) return;
    const reader = stream.getReader();
    this.#readers.push(reader);
    for (let read = await reader.read(); !read.done; read = await reader.read()) take(read.value);
  }
}

interface CommandOptions extends Pick<ChildOptions, "cwd" | "env" | "onOutput"> {
  readonly input?: string;
  readonly timeoutMs: number;
  readonly signal?: AbortSignal;
}

interface CommandResult {
  /** Absent unless the command came to its own end. */
  readonly code?: number;
  /** Set unless that code is 0. */
  readonly problem?: Problem;
  readonly stderr: string;
}

/** Runs a command without a shell. When this resolves, its whole group has gone. */
export async function runCommand(argv: readonly string[], options: CommandOptions): Promise<CommandResult> {
  const { input, timeoutMs, signal } = options;
  let child: Child;
  try {
    child = new Child(argv, options);
    if (input) child.write(input);
    child.endInput();
  } catch (error) {
    return { problem: asFatal(error).problems[0], stderr: "" };
  }
  const ending = (await within(timeoutMs, child.ended, signal)) ? await child.ended : undefined;
  const cutShort = signal?.aborted ? "was cancelled" : `timed out after ${formatDuration(timeoutMs)}`;
  await child.stop();
  const message = `${quoteCommand(argv)} ${ending?.how ?? cutShort}`;
  const problem = ending?.ok ? undefined : { message, stderr: child.log.text };
  return { code: ending?.code, problem, stderr: child.log.since(0) ?? "" };
}

/** The same, for a command that has to succeed. Resolves to the problem if it fails. */
export async function runToEnd(argv: readonly string[], options: CommandOptions): Promise<Problem | undefined> {
  return (await runCommand(argv, options)).problem;
}
