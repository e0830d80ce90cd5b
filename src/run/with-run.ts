import { version } from "../../package.json";
import { timestamp } from "../base/duration.ts";
import type { Notify, RawEvent, RunEvent, Summary, VerdictEvent } from "../base/event.ts";
import { asFatal, asInterruption, type FatalError } from "../base/fatal.ts";
import { Redactor } from "../base/secrets/redactor.ts";
import { Secrets } from "../base/secrets/secrets.ts";
import { Inputs } from "../base/system/files/inputs.ts";
import { Verdict } from "../base/verdict.ts";
import type { Lane, Run } from "./context.ts";
import { HeldEvents } from "./held-events.ts";

const MOST_REPEATS = 3;
const MOST_REMEMBERED = 1000;

/** Hears of one run. Every text that it gets is masked. If it throws, the run ends. */
export interface RunListener {
  /** `start` comes first, whatever happens. In place of `end`, the run resolves to its summary. */
  onEvent(event: RunEvent): void;
  /** Comes before the work, so that the caller can add the secrets that only it knows of. */
  onSecrets?(secrets: Secrets): void;
  /** Comes just before `start`, with the files that the run reads. */
  onInputs?(inputs: Inputs): void;
  /** With this, the run tells of every JSON-RPC message. */
  onTrace?(direction: "sent" | "received", message: string): void;
  /** While this gives a promise, no further row is started. */
  backlog?(): Promise<unknown> | undefined;
}

type ReportedEvent = Exclude<RawEvent, VerdictEvent>;

function isReported(event: RawEvent): event is ReportedEvent {
  return event.type !== "merged" && event.type !== "partial" && event.type !== "unchecked";
}

function introducer(emit: Run["emit"]): Run["onServer"] {
  return ({ name, version, protocolVersion: protocol }, isReference) =>
    emit({ type: "server", server: { name, version, protocol, reference: isReference || undefined } });
}

/** Carries a command's events past the verdict and the redactor to the listener. All of a run's state is here. */
class ActiveRun implements Run {
  readonly secrets = new Secrets(process.env);
  readonly inputs = new Inputs();
  readonly #controller = new AbortController();
  readonly signal = this.#controller.signal;
  readonly trace: Run["trace"];
  readonly #verdict = new Verdict();
  readonly #redactor?: Redactor;
  readonly #noticed = new Map<string, number>();
  readonly #startedAt = performance.now();
  readonly #stamp = { version, startedAt: timestamp() };
  /** Notices and servers that came before `start`. Undefined from then on. */
  #early?: ReportedEvent[] = [];

  constructor(
    private readonly listener: RunListener,
    isReplay: boolean,
  ) {
    this.#redactor = isReplay ? undefined : new Redactor(this.secrets);
    const { secrets } = this;
    this.trace =
      listener.onTrace &&
      ((direction, message) => secrets.whenKnown(() => listener.onTrace?.(direction, secrets.maskEvidence(message))));
  }

  readonly notify: Notify = this.#notifier((event) => this.emit(event));

  readonly onServer: Run["onServer"] = introducer((event) => this.emit(event));

  readonly emit = (event: RawEvent): void => {
    this.#verdict.observe(event);
    if (!isReported(event)) return;
    if (!this.#early) this.#send(event);
    else if (event.type === "notice" || event.type === "server") this.#early.push(event);
    else this.#start(event);
  };

  readonly backlog = (): Promise<unknown> | undefined => this.listener.backlog?.();

  readonly abort = (reason: FatalError): void => {
    this.#verdict.stop(reason);
    this.#controller.abort(reason);
  };

  readonly hasFailed = (): boolean => this.#verdict.failing;

  readonly isPassing = (): boolean => this.#verdict.passing;

  readonly lane = (): Lane => {
    const held = new HeldEvents({ deliver: (event) => this.#deliver(event), backlog: this.backlog });
    // Its own, since a redactor keeps the names of one suite's cases apart.
    const redactor = new Redactor(this.secrets);
    const emit = (event: RawEvent): void => {
      this.#verdict.observe(event);
      if (isReported(event)) held.add(redactor.event(event));
    };
    return {
      ...this,
      emit,
      notify: this.#notifier(emit),
      onServer: introducer(emit),
      backlog: () => held.backlog(),
      release: () => held.release(),
    };
  };

  end(): Summary {
    if (this.#early) this.#start();
    const summary = this.#verdict.summary(performance.now() - this.#startedAt);
    return this.#redactor?.summary(summary) ?? summary;
  }

  #start(first?: ReportedEvent): void {
    const early = this.#early ?? [];
    this.#early = undefined;
    if (first) this.inputs.markComplete();
    try {
      this.listener.onInputs?.(this.inputs);
    } catch (error) {
      this.abort(asFatal(error));
    }
    this.#send({ type: "start", run: { ...this.#stamp, ...(first?.type === "start" && first.run) } });
    for (const notice of early) this.#send(notice);
    if (first && first.type !== "start") this.#send(first);
  }

  /** A server that crashes on every row would otherwise be noted for every row. */
  #notifier(emit: Run["emit"]): Notify {
    return (level, problem) => {
      const times = (this.#noticed.get(problem.message) ?? 0) + 1;
      if (times > MOST_REPEATS) return;
      if (times > 1 || this.#noticed.size < MOST_REMEMBERED) this.#noticed.set(problem.message, times);
      const message = times === MOST_REPEATS ? `${problem.message} (not shown again)` : problem.message;
      this.secrets.whenKnown(() => emit({ type: "notice", level, problem: { ...problem, message } }));
    };
  }

  #send(event: ReportedEvent): void {
    this.#deliver(this.#redactor?.event(event) ?? event);
  }

  #deliver(event: RunEvent): void {
    try {
      this.listener.onEvent(event);
    } catch (error) {
      this.abort(asFatal(error));
    }
  }
}

/**
 * Does a command's work as one run, and resolves to its summary. It never rejects: whatever the work throws, and the
 * reason of an aborted signal, become part of the verdict. A replay's events were masked and cut when first written.
 */
export async function withRun(
  work: (run: Run) => Promise<void>,
  signal: AbortSignal,
  listener: RunListener,
  { isReplay = false } = {},
): Promise<Summary> {
  const run = new ActiveRun(listener, isReplay);
  const abort = (): void => run.abort(asInterruption(signal.reason));
  if (signal.aborted) abort();
  signal.addEventListener("abort", abort);
  try {
    listener.onSecrets?.(run.secrets);
    await work(run);
  } catch (error) {
    run.abort(asFatal(error));
  }
  // Ending a run that never started opens its reports, which may yet abort it.
  const summary = run.end();
  signal.removeEventListener("abort", abort);
  return summary;
}
