import type { JsonObject } from "../model/json.ts";
import { type Elicit, textOrNothing } from "./client/client.ts";
import type { AnswerQuestion } from "./session.ts";

/** What we answer when the step's own answers have run out. */
export const UNANSWERED: JsonObject = { action: "cancel" };

/** The questions of one call, and the answers that it has for them. */
export class Questions {
  readonly asked: string[] = [];
  readonly #answers: readonly AnswerQuestion[] | undefined;

  constructor(answers?: readonly AnswerQuestion[]) {
    this.#answers = answers;
  }

  readonly elicit: Elicit = (params) => {
    const count = this.asked.push(textOrNothing(params.message) ?? "");
    return this.#answers?.[count - 1]?.(params.requestedSchema) ?? UNANSWERED;
  };
}

/**
 * Admits calls to a session in the order in which they came. A legacy server's question does not name its call, so a
 * call with answers must be the only one under way.
 */
export class Turns {
  /** The calls under way. */
  readonly #active = new Set<Questions>();
  readonly #queue: { call: Questions; alone: boolean; begin: () => void }[] = [];
  #taken = false;

  /** Resolves when the call may begin. Undefined where it may begin at once, which saves an `await`. */
  enter(call: Questions, alone: boolean): Promise<void> | undefined {
    if (this.#queue.length === 0 && this.#admit(call, alone)) return undefined;
    return new Promise((begin) => this.#queue.push({ call, alone, begin }));
  }

  leave(call: Questions): void {
    this.#active.delete(call);
    this.#taken = false;
    for (let next = this.#queue[0]; next && this.#admit(next.call, next.alone); next = this.#queue[0]) {
      this.#queue.shift();
      next.begin();
    }
  }

  /** Puts a question to every call under way, since any of them may have caused it. */
  readonly elicit: Elicit = (params) => [...this.#active].map((call) => call.elicit(params))[0] ?? UNANSWERED;

  #admit(call: Questions, alone: boolean): boolean {
    if (this.#taken || (alone && this.#active.size > 0)) return false;
    this.#taken = alone;
    this.#active.add(call);
    return true;
  }
}
