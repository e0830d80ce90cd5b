import type { JsonObject } from "../model/json.ts";
import { type Elicit, textOrNothing } from "./peer.ts";
import type { AnswerQuestion } from "./session.ts";

/** The reply to a question for which no answer is left. */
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

/** Lets calls share a session, or have it to themselves, in the order in which they came. */
export class Turns {
  /** The calls under way. */
  readonly #active = new Set<Questions>();
  readonly #queue: { call: Questions; alone: boolean; begin: () => void }[] = [];
  #taken = false;

  /** Undefined where the call may begin at once. */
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

  /** A question that does not name its call goes to every call under way. Only a call that is alone has answers. */
  readonly elicit: Elicit = (params) => [...this.#active].map((call) => call.elicit(params))[0] ?? UNANSWERED;

  #admit(call: Questions, alone: boolean): boolean {
    if (this.#taken || (alone && this.#active.size > 0)) return false;
    this.#taken = alone;
    this.#active.add(call);
    return true;
  }
}
