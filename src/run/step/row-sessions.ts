import { Exit } from "../../base/fatal.ts";
import { isFailedLogin } from "../../mcp/http-error.ts";
import type { Session } from "../../mcp/session.ts";
import type { StackContext } from "../context.ts";
import { FailedStart, type HttpErrorHandling } from "../environment/server.ts";

/** Gives the session of one of a rondo's servers, starting it if need be. */
export type SessionSource = (server: string, handling?: HttpErrorHandling) => Session | Promise<Session>;

/**
 * The sessions that one row, or one hook, has used. A row keeps a session even after it has died,
 * so that no restart can quietly wipe the state that its earlier steps built.
 */
export class RowSessions {
  readonly #source: SessionSource;
  readonly #sessions = new Map<string, Session>();
  #subscribedAt?: Set<Session>;

  constructor(source: SessionSource) {
    this.#source = source;
  }

  /** A promise only while the server starts, which spares every other call a turn of the event loop. */
  get(server: string, handling?: HttpErrorHandling): Session | Promise<Session> {
    const session = this.#sessions.get(server) ?? this.#source(server, handling);
    return session instanceof Promise
      ? session.then((started) => this.#keep(server, started))
      : this.#keep(server, session);
  }

  /**
   * Call it once a fault has been reported. If that was the server's death, the next call gets a new server.
   * A login that failed says nothing about the server, so it is thrown as a failed start.
   */
  forgetIfLost(server: string): void {
    const lost = this.#sessions.get(server)?.lost;
    if (!lost) return;
    this.forget(server);
    if (isFailedLogin(lost)) throw new FailedStart(Exit.unavailable, [lost]);
  }

  forget(server: string): void {
    this.#subscribedAt?.delete(this.#sessions.get(server) as Session);
    this.#sessions.delete(server);
  }

  noteSubscription(session: Session): void {
    this.#subscribedAt ??= new Set();
    this.#subscribedAt.add(session);
  }

  /** Call it as the row ends. Undefined where the row has subscribed to nothing. */
  endSubscriptions({
    run,
    signal,
  }: {
    readonly run: StackContext;
    readonly signal?: AbortSignal;
  }): Promise<unknown> | undefined {
    return (
      this.#subscribedAt &&
      Promise.all(
        [...this.#subscribedAt].map((session) => session.unsubscribe(this, { timeoutMs: run.timeoutMs, signal })),
      )
    );
  }

  #keep(server: string, session: Session): Session {
    this.#sessions.set(server, session);
    return session;
  }
}
