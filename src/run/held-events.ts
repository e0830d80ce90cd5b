import type { RunEvent } from "../base/event.ts";
import type { Suite } from "../base/result.ts";
import { Spool } from "../base/system/streams/sink.ts";

interface Destination {
  deliver(event: RunEvent): void;
  backlog(): Promise<unknown> | undefined;
}

/** Keeps one suite's events on disk until the suites before it have been reported. They are masked already. */
export class HeldEvents {
  #isHolding = true;
  #spool?: Spool;
  #releasing?: Promise<void>;
  /** Reporters know a suite by its identity, which would not survive as text. */
  #suite?: Suite;

  constructor(private readonly destination: Destination) {}

  add(event: RunEvent): void {
    if (!this.#isHolding) {
      this.destination.deliver(event);
      return;
    }
    if (event.type === "suite") this.#suite = event.suite;
    const bare = event.type === "case" ? { ...event, result: { ...event.result, suite: undefined } } : event;
    this.#spool ??= new Spool({ heldInMemory: 0 });
    this.#spool.write(`${JSON.stringify(bare)}\n`);
  }

  /** While the spool is being emptied, no row should add to it. */
  backlog(): Promise<unknown> | undefined {
    return this.#isHolding ? this.#releasing : this.destination.backlog();
  }

  /** Delivers what is held, and from then on each event as it comes. */
  release(): Promise<void> {
    this.#releasing ??= this.#empty();
    return this.#releasing;
  }

  async #empty(): Promise<void> {
    const sink = {
      write: (text: string): void => {
        for (const event of Bun.JSONL.parse(text) as RunEvent[]) this.destination.deliver(this.#withSuite(event));
      },
      backlog: () => this.destination.backlog() as Promise<void> | undefined,
    };
    try {
      for (let spool = this.#spool; spool; spool = this.#spool) {
        this.#spool = undefined;
        await spool.copyTo(sink);
      }
    } finally {
      this.#isHolding = false;
    }
  }

  #withSuite(event: RunEvent): RunEvent {
    const suite = this.#suite as Suite;
    if (event.type === "suite") return { ...event, suite };
    return event.type === "case" ? { ...event, result: { ...event.result, suite } } : event;
  }
}
