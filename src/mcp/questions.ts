import type { JsonObject } from "../model/json.ts";
import type { Answer, Question } from "./session.ts";

/** Gives a step's answer to a question. Undefined where it has none left, or its next is of the other kind. */
export type Ask = (question: Question) => JsonObject | undefined;

/** The questions of one call, and the answers that it has for them. */
export class Questions {
  readonly asked: Question[] = [];
  readonly #answers: readonly Answer[] | undefined;

  constructor(answers?: readonly Answer[]) {
    this.#answers = answers;
  }

  readonly ask: Ask = (question) => {
    const count = this.asked.push(question);
    const answer = this.#answers?.[count - 1];
    return answer?.kind === question.kind ? answer.resultFor(question) : undefined;
  };
}

/**
 * Admits calls to a session in the order in which they came. A log or a legacy server's question does not name its
 * call, so a call that has answers or gathers notifications must be the only one under way.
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
  readonly ask: Ask = (question) => [...this.#active].map((call) => call.ask(question))[0];

  #admit(call: Questions, alone: boolean): boolean {
    if (this.#taken || (alone && this.#active.size > 0)) return false;
    this.#taken = alone;
    this.#active.add(call);
    return true;
  }
}
