// A trial is what fuzz plays, judges, shrinks and writes out: a call, with the calls that come first. Most have none.

import type { Route } from "../../apis/routes.ts";
import { type Json, type JsonObject, type JsonPath, textOf } from "../../base/json.ts";
import { listed } from "../../base/words.ts";
import { valueAt, withValue } from "../../language/schema/generate/paths.ts";
import type { Link } from "./values.ts";

/** The key under which the written rondo collects the outputs of a row's `first` calls. */
export const MADE = "made";

/** A value that an earlier call's reply gives to an argument. */
export interface Feed extends Link {
  readonly from: symbol;
  readonly to: JsonPath;
}

/** How the fake APIs fail during one call. */
export interface Outage {
  /** Such as `HTTP 500`. */
  readonly name: string;
  readonly route: Route;
}

export interface Call {
  readonly tool: string;
  /** Where one is fed, this has the value that it had at first. */
  readonly args: JsonObject;
  readonly meta?: Json;
  readonly routes?: readonly Route[];
  readonly outage?: Outage;
  /** Set in a sequence, where later calls may feed on its reply. */
  readonly id?: symbol;
  readonly feeds?: readonly Feed[];
  /** It is sent at once with the neighbour that has this mark too. */
  readonly isTogether?: boolean;
  /** It only prepares the server, and shrinking leaves it alone. */
  readonly isFixed?: boolean;
}

export interface Trial extends Call {
  readonly first: readonly Call[];
  /** The call is sent twice, and the second is judged. */
  readonly isRepeat?: boolean;
}

/** In their order. The last is the trial itself. */
export function callsOf(trial: Trial): Call[] {
  // A copy, since each call's traffic is found by its arguments.
  return [...trial.first, ...(trial.isRepeat ? [{ ...trial, args: { ...trial.args } }] : []), trial];
}

/** The two calls that are sent at once, or none. */
export function pairIn(calls: readonly Call[]): Call[] {
  const pair = calls.filter(({ isTogether }) => isTogether);
  return pair.length === 2 ? pair : [];
}

/** The earlier calls that may have a part in a fault. */
export function sequenceOf({ first }: Trial): Call[] {
  return first.filter(({ isFixed }) => !isFixed);
}

/** A generated value in the place of a fed one is sent as it is. */
export function feedsOf({ args, feeds = [] }: Call): Feed[] {
  return feeds.filter(({ to, value }) => textOf(valueAt(args, to) ?? null) === value);
}

/** A call's arguments, with what `given` gives in the place of each fed one. */
export function fedArguments(call: Call, args: JsonObject, given: (feed: Feed) => Json | undefined): JsonObject {
  return feedsOf(call).reduce((fed, feed) => withValue(fed, feed.to, given(feed) ?? valueAt(fed, feed.to)), args);
}

/** The placeholder that reads a fed value from the calls before it. */
export function placeholderOf({ from, path }: Feed, before: readonly Call[]): string | undefined {
  const index = before.findLastIndex(({ id }) => id === from);
  return index < 0 ? undefined : `<<${[MADE, index, ...path].join(".")}>>`;
}

/** The arguments of each call, as a report shows them. */
export function shownArguments(calls: readonly Call[]): JsonObject[] {
  return calls.map((call, at) => fedArguments(call, call.args, (feed) => placeholderOf(feed, calls.slice(0, at))));
}

/** What it takes besides the call's arguments, as the clauses that open a message. */
export function circumstancesOf(trial: Trial): string[] {
  const pair = pairIn(callsOf(trial));
  const names = (calls: readonly Call[]): string => listed([...new Set(calls.map(({ tool }) => tool))]);
  const alone = sequenceOf(trial).filter((call) => !pair.includes(call));
  return [
    ...(alone.length > 0 ? [`after ${names(alone)}`] : []),
    ...(pair.length > 0 ? [`${pair.includes(trial) ? "with" : "after"} two calls of ${names(pair)} at once`] : []),
    ...(trial.outage ? [`when the API gives ${trial.outage.name}`] : []),
  ];
}

/** Drops ever smaller runs of items for as long as the rest `holds`, which is asked `most` times at most. */
export async function fewer<T>(all: readonly T[], most: number, holds: (rest: T[]) => Promise<boolean>): Promise<void> {
  let [best, left] = [all, most];
  for (let size = Math.ceil(all.length / 2); size > 0; size = size > 1 ? Math.ceil(size / 2) : 0) {
    // From the end, since a call can go only once those that feed on it have.
    for (let end = best.length; end > 0 && left-- > 0; end -= size) {
      const rest = [...best.slice(0, Math.max(0, end - size)), ...best.slice(end)];
      if (await holds(rest)) best = rest;
    }
  }
}
