// Which step fetches a token depends on the order of the rows. So token requests are compared once for a rondo, as a set.

import { existsSync } from "node:fs";
import { listOrEmpty, sortedJson, tryParseJson } from "../../base/json.ts";
import type { Problem } from "../../base/problem.ts";
import { failedWith, ownStep } from "../../base/result.ts";
import type { Rondo } from "../../rondo/rondo.ts";
import { CaseEmitter } from "../../run/cases.ts";
import type { Hooks, PlayedSteps, StepContext, SuiteContext } from "../../run/hooks.ts";
import { normalise } from "./normalise.ts";
import { requestDrift } from "./requests.ts";
import { type Store, TOKEN_REQUESTS } from "./store.ts";

const NAME = "token requests";
const ADDRESS = { case: "", step: TOKEN_REQUESTS };

const listOf = (texts: Iterable<string>): string => `[${[...new Set(texts)].sort().join(",")}]`;

/** Gathers the token requests of a rondo and of its companions. */
export class TokenRequests implements Hooks {
  readonly watchesCompanions = true;
  readonly #sent = new Map<Rondo, Set<string>>();

  /** With `includesEarlier`, a rondo also gets those of the rondos that had its server before it. */
  constructor(private readonly includesEarlier = false) {}

  /** Every environment ends with `after`, whether or not that has steps. */
  aroundSteps(context: StepContext, play: (context: StepContext) => Promise<PlayedSteps>): Promise<PlayedSteps> {
    return context.phase === "after" ? play(context).finally(() => this.#gather(context)) : play(context);
  }

  of(rondo: Rondo): Set<string> {
    return this.#sent.getOrInsertComputed(rondo, () => new Set());
  }

  textOf(rondo: Rondo): string {
    return listOf(this.of(rondo));
  }

  #gather(context: StepContext): void {
    const { rondo, apis, run } = context;
    for (const [owner, texts] of apis?.tokenRequests ?? [])
      for (const text of owner === rondo || this.includesEarlier ? texts : [])
        this.of(rondo).add(normalise(run.secrets.mask(text), context, () => undefined));
  }
}

/** A failure of no row, which gets a case of its own. */
export function failTokenRequests(suite: SuiteContext, problem: Problem): void {
  new CaseEmitter(suite.selection.rondo, suite).other(NAME, [ownStep(NAME, failedWith(problem))]);
}

function storedIn(store: Store): string[] {
  return listOrEmpty(tryParseJson(store.get(ADDRESS) ?? "")).map((request) => sortedJson(request));
}

/** A part of the rows sends a part of the requests, so only a run that `hasSeenAll` can miss one. */
export function compareTokenRequests(
  sent: ReadonlySet<string>,
  store: Store,
  suite: SuiteContext,
  hasSeenAll: boolean,
): void {
  const stored = storedIn(store);
  const haveStopped = hasSeenAll && sent.size === 0 && stored.length > 0;
  if (!existsSync(store.file) || (sent.isSubsetOf(new Set(stored)) && !haveStopped)) return;
  failTokenRequests(suite, {
    message: haveStopped
      ? "no token request came, and the baseline has some"
      : "a token request differs from those of the baseline",
    diff: requestDrift(listOf(stored), listOf(sent)),
    hint: "if the change is intended, run with --update; list what changes on every call under the API's ignore",
  });
}

/** A run that has not seen everything only adds to the baseline, and one that has failed leaves it as it is. */
export function updateTokenRequests(
  sent: ReadonlySet<string>,
  store: Store,
  { hasPassed, hasSeenAll }: { readonly hasPassed: boolean; readonly hasSeenAll: boolean },
): void {
  const stored = storedIn(store);
  const next = listOf(hasSeenAll ? sent : [...stored, ...sent]);
  if (next !== listOf([])) store.use(ADDRESS);
  const mayWrite = hasPassed || (stored.length === 0 && store.changes.length > 0);
  if (mayWrite && next !== listOf(stored)) store.set(ADDRESS, next, stored.length > 0 ? "changed" : "added", undefined);
}
