// What the fake APIs know of one step, or of one start, while it is under way.

import { textOf } from "../base/json.ts";
import { formatBytes, LIMITS } from "../base/limits.ts";
import type { Problem } from "../base/problem.ts";
import type { Row } from "../base/row.ts";
import { isPlainWords, looksRandom, SHORTEST } from "../base/secrets/credentials.ts";
import type { Secrets } from "../base/secrets/secrets.ts";
import { grouped } from "../base/words.ts";
import type { ApiRequest } from "../steps/checks/api-request.ts";
import { maskedRequest, mismatchOf, nearestBy, patternLine, requestLine } from "../steps/checks/api-request.ts";
import { shownLines } from "../steps/checks/check.ts";
import type { ApiResponse, Route } from "./routes.ts";

/** What a recording needs to know of a rondo. */
export interface PlayedRondo {
  readonly plan: { readonly file: string };
  readonly table?: { readonly name: string };
  readonly usage: { readonly usedColumns: ReadonlySet<number> };
}

/** Where in a run a request comes. A recording finds its entries by this. */
export interface RunPosition {
  readonly rondo: PlayedRondo;
  readonly phase: "start" | "before" | "row" | "after";
  /** Outside the phase `row`, this is set only where each row has its own servers. */
  readonly row?: Row;
  readonly step: string;
  /** The server or service that is starting. */
  readonly program?: string;
}

/** The first way in which a request breaks its API's description. */
export interface ApiBreach {
  readonly part: "path" | "method" | "parameter" | "body";
  readonly problem: Problem;
}

/** The `answer` to a request that nothing has matched. */
export const NO_ANSWER = "no answer";

export interface ApiExchange {
  readonly request: ApiRequest;
  /** Such as `404` or `hang`. Absent while the answer is being fetched. */
  answer?: string;
  response?: ApiResponse;
  /** In generated traffic it is not among the `problems`. */
  breach?: ApiBreach;
  /** The decoded values of the path's parameters that the description allows to hold a `/`. */
  multiSegmentValues?: readonly string[];
  /** Whether the server still waits for it. */
  isOpen: boolean;
}

/** What lasts for one row or scenario, or for one `before` or `after`. Each starts every sequence anew. */
export class Sequences {
  /** How many of its steps have begun. */
  steps = 0;
  readonly #taken = new Map<readonly unknown[], number>();

  /** The next item of a sequence, whose last repeats. */
  next<T>(sequence: readonly T[]): T {
    const taken = this.#taken.get(sequence) ?? 0;
    this.#taken.set(sequence, taken + 1);
    return sequence[Math.min(taken, sequence.length - 1)] as T;
  }

  has(sequence: readonly unknown[]): boolean {
    return this.#taken.has(sequence);
  }
}

const MOST_PROBLEMS = 5;

/** The traffic of one step, over all its tries. */
export class Traffic {
  readonly exchanges: ApiExchange[] = [];
  readonly problems: Problem[] = [];
  /** For the sequences of its own routes, and of what was recorded for it. */
  readonly own = new Sequences();
  /** Its number among the steps of its row. */
  readonly order: number;
  routes: readonly Route[] = [];
  /** One for its step, and one for each member of a `together`. */
  readonly argumentTests: ((value: string) => boolean)[] = [];
  readonly isArgument = (value: string): boolean => this.argumentTests.some((test) => test(value));
  /** The problems of recorded writes that have not come. */
  unsent: readonly Problem[] = [];
  /** Called when a request has been answered or given up. */
  onSettled?: () => void;
  #bytes = 0;

  constructor(
    readonly position: RunPosition,
    readonly sequences: Sequences = new Sequences(),
  ) {
    this.order = ++sequences.steps;
  }

  /** Whether it is that of a call which no rondo has written. Such a call's problems are never reported. */
  get isGenerated(): boolean {
    return this.position.step === "" && this.position.phase !== "start";
  }

  /** As they stand now. */
  get requests(): ApiRequest[] {
    return this.exchanges.map(({ request }) => ({ ...request }));
  }

  /** What was to come and has not. */
  missing(): Problem[] {
    const unused = this.routes.filter(({ isOptional, responses }) => !isOptional && !this.own.has(responses));
    // An unmatched request is most likely the one that the unused route was meant for, and has named that route.
    return this.problems.length > 0 ? [] : [...unused.map((route) => this.#unused(route)), ...this.unsent];
  }

  add(exchange: ApiExchange): void {
    this.#bytes += exchange.request.body.length;
    if (this.exchanges.length < LIMITS.stepRequests && this.#bytes <= LIMITS.stepRequestBytes)
      this.exchanges.push(exchange);
    else {
      const limits = `${grouped(LIMITS.stepRequests)} requests or ${formatBytes(LIMITS.stepRequestBytes)}`;
      this.fail({ message: `the server sent more than the limit of ${limits} in one step` });
    }
  }

  fail(problem: Problem): void {
    addProblem(this.problems, { ...problem, isUnanswered: true });
  }

  #unused({ pattern, place }: Route): Problem {
    const nearest = nearestBy(this.exchanges, ({ request }) => mismatchOf(pattern, request));
    const why = nearest && (nearest[1].clauses.join("\n") || "an earlier route of the step answered it");
    return {
      message: `the route ${patternLine(pattern)} was never used`,
      place,
      facts: nearest && [["nearest", `${requestLine(nearest[0].request)}\n${why}`]],
      hint: "if this row need not use it, give the route optional: true",
    };
  }
}

/** When a request came. Between two steps, `traffic` is that of the earlier one. */
export interface Moment {
  readonly traffic: Traffic;
  readonly isBetweenSteps: boolean;
}

/** A client that tries again would otherwise repeat one problem many times over. */
export function addProblem(problems: Problem[], problem: Problem): void {
  if (problems.length < MOST_PROBLEMS && !problems.some(({ message }) => message === problem.message))
    problems.push(problem);
}

/** Each request with its answer, and without its credentials. */
export function trafficLines(exchanges: readonly ApiExchange[]): string {
  return shownLines(exchanges, ({ request, answer }) => `${requestLine(request)}${answer ? ` → ${answer}` : ""}`);
}

/** Each credential without its scheme, and the parts that a cookie or a Basic login has. */
export function credentialsIn(requests: readonly ApiRequest[], cookies: readonly string[] = []): Set<string> {
  const found = new Set<string>();
  const add = (value: string): string => {
    const [, scheme, rest = value] = /^(\w+) +(\S+)$/.exec(value) ?? [];
    const login = /^basic$/i.test(scheme ?? "") ? Buffer.from(rest, "base64").toString().split(/:(.*)/s, 2) : [];
    // A user's name is the credential only where the password is a mere word.
    const [user = "", password = ""] = login;
    for (const part of [rest, isPlainWords(password) && looksRandom(user) ? user : password]) found.add(part);
    return value;
  };
  for (const request of requests) maskedRequest(request, add);
  const pairs = [...cookies, ...requests.flatMap(({ headers }) => textOf(headers.cookie ?? "").split(";"))];
  for (const value of pairs.map((pair) => pair.slice(pair.indexOf("=") + 1).trim()))
    if (looksRandom(value)) found.add(value);
  return found;
}

/**
 * Has these requests' credentials masked from now on, since a server or an expression may show them too.
 * A value that stands in the `generated` arguments is none.
 */
export function withholdCredentials(exchanges: readonly ApiExchange[], secrets: Secrets, generated = ""): void {
  for (const value of credentialsIn(exchanges.map(({ request }) => request)))
    if (value.length >= SHORTEST.guessed && !generated.includes(value)) secrets.withhold(value);
}
