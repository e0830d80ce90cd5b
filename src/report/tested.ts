// What a report says was tested: by which Refrain, when, and on which servers.

import type { RunEvent, RunInfo } from "../base/event.ts";
import type { CaseOrigin, TestedServer } from "../base/result.ts";
import { counted, listed } from "../base/words.ts";

/** Each row may start a server of its own, under another name. */
const MOST_SERVERS = 100;
const MOST_ORIGINS = 10;

/** Adds a server to a list that lacks it, and says whether it did. */
export function addServer(servers: TestedServer[], server: TestedServer): boolean {
  const isNew = servers.length < MOST_SERVERS && !servers.some((known) => Bun.deepEquals(known, server));
  if (isNew) servers.push(server);
  return isNew;
}

function serverText({ name, version, protocol, reference }: TestedServer): string {
  const words = [reference && "the reference", name || "a nameless server", version, `(protocol ${protocol})`];
  return words.filter(Boolean).join(" ");
}

/** `2026-01-31T12:00:00Z on shop 1.4.0 (protocol 2025-11-25)`. */
export function originText({ startedAt, servers }: CaseOrigin): string {
  return servers.length > 0 ? `${startedAt} on ${listed(servers.map(serverText))}` : startedAt;
}

/** For the formats that have a field of text for each fact. */
export function testedFields(
  { version, startedAt }: RunInfo,
  servers: readonly TestedServer[],
): Record<"refrain_version" | "started_at" | "servers", string | undefined> {
  return { refrain_version: version, started_at: startedAt, servers: servers.map(serverText).join("; ") || undefined };
}

export class Tested {
  run: RunInfo = {};
  readonly servers: TestedServer[] = [];
  /** Those of the present suite. The list fills as the suite plays, and the next suite gets another. */
  ofSuite: TestedServer[] = [];
  carriedOver = 0;
  readonly #casesByOrigin = new Map<string, number>();
  #hasSuite = false;

  observe(event: RunEvent): void {
    if (event.type === "start") this.run = event.run;
    else if (event.type === "server") for (const list of [this.servers, this.ofSuite]) addServer(list, event.server);
    else if (event.type === "suite") {
      // `fuzz` starts its server ahead of its suite.
      if (this.#hasSuite) this.ofSuite = [];
      this.#hasSuite = true;
    } else if (event.type === "case" && event.result.carriedOver) {
      const text = originText(event.result.carriedOver);
      const key = this.#casesByOrigin.has(text) || this.#casesByOrigin.size < MOST_ORIGINS ? text : "other runs";
      this.#casesByOrigin.set(key, (this.#casesByOrigin.get(key) ?? 0) + 1);
      this.carriedOver++;
    }
  }

  /** A line for this run, and one for each that cases are carried over from. A TAP file of 0.1.0 gives none. */
  lines(): string[] {
    const { version, startedAt } = this.run;
    if (startedAt === undefined) return [];
    return [
      `Refrain ${version}, started ${originText({ startedAt, servers: this.servers })}`,
      ...Array.from(this.#casesByOrigin, ([text, cases]) => `${counted(cases, "case")} carried over from ${text}`),
    ];
  }
}
