import { changesBetween, type FolderState } from "../../base/system/files/file-changes.ts";
import type { Scope } from "../../language/template/scope.ts";
import type { Session } from "../../mcp/session.ts";
import { httpStatusOf } from "../../rondo/analysis/http-errors.ts";
import { allSteps } from "../../rondo/analysis/walk.ts";
import type { Step } from "../../rondo/plan.ts";
import type { Rondo } from "../../rondo/rondo.ts";
import { serversOf } from "../../rondo/servers.ts";
import { start } from "../../steps/actions/start.ts";
import { onlyForItsRows, type Server } from "./server.ts";
import type { Stack } from "./stack.ts";
import type { Workspace } from "./workspace.ts";

/** SQLite's and DuckDB's. A database that is open holds the state of its log in memory. */
const WRITE_AHEAD_LOG = /[-.]wal$/;

/** Under `isolate: files`, puts a stack's workspace back as `before` and the start of the servers left it. */
export class FileReset {
  readonly #workspace: Workspace;
  readonly #seeded: FolderState;
  #prepared: FolderState;
  /** The sessions that the prepared files belong to. */
  #sessions = new Map<Server, Session>();
  #isUsed = false;

  /** The stack has started, and `before` has not been played. */
  constructor(
    private readonly rondo: Rondo,
    private readonly stack: Stack,
    private readonly playBefore: () => Promise<void>,
  ) {
    this.#workspace = stack.ownWorkspace as Workspace;
    this.#seeded = this.#workspace.save();
    this.#prepared = this.#seeded;
  }

  /** Call it after `before`. A server may make files as it starts, and those must stay, so it is started here. */
  async save(): Promise<void> {
    const { rondo, stack } = this;
    const needs = (step: Step): string[] =>
      step.kind === "action" && step.action !== start && !httpStatusOf(step) ? serversOf(step, rondo) : [];
    // A start that fails is reported by the step that needs it.
    for (const server of new Set([...allSteps(rondo.plan.steps)].flatMap(needs)))
      if (rondo.servers.get(server)?.command) await Promise.allSettled([stack.server(server).current()]);
    this.#prepared = this.#workspace.save();
    this.#sessions = this.#running();
  }

  /** The row's own files are filled from the `scope`. */
  async reset(scope: Scope): Promise<void> {
    if (this.#isUsed) {
      const now = this.#workspace.look();
      const running = this.#running();
      const why = this.#whyRestart(running, now);
      if (why === undefined) this.#workspace.restore(this.#prepared, now);
      else await this.#startOver([...running.keys()], why);
    }
    this.#isUsed = true;
    this.#workspace.write(this.rondo.usage.rowFiles, scope);
  }

  #running(): Map<Server, Session> {
    const started = [...this.rondo.servers.keys()]
      .map((name) => this.stack.server(name))
      .filter((one) => one.hasStarted);
    return new Map(started.map((server) => [server, server.current() as Session]));
  }

  /** Where putting the files back would not do, because a server would still show the last row's. */
  #whyRestart(running: ReadonlyMap<Server, Session>, now: FolderState): string | undefined {
    for (const [server, session] of running) {
      if (session.lost) return session.lost.message;
      if (session !== (this.#sessions.get(server) ?? session)) return "a start has seen files that are now put back";
      if (session.mayBeAtWork) return "a call that was given up may still write to the workspace";
    }
    if (now.get(".")?.stats.ino !== this.#prepared.get(".")?.stats.ino) return "the workspace itself was removed";
    const log = changesBetween(this.#prepared, now).find((path) => WRITE_AHEAD_LOG.test(path));
    return log && `${log} is a write-ahead log, which cannot be put back under an open database`;
  }

  /** `before` may capture what it writes, so it is played anew, and on the files that it first had. */
  async #startOver(servers: readonly Server[], why: string): Promise<void> {
    await Promise.all(servers.map((server) => server.stopFor(why)));
    this.#workspace.restore(this.#seeded);
    for (const server of servers) await server.working(async () => {});
    await this.playBefore().catch((error) => {
      throw onlyForItsRows(error);
    });
    await this.save();
  }
}
