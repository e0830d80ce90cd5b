// What the page carries for its script. Every text has been through `visible`.

import type { Status } from "../../base/status.ts";

export interface PageSuite {
  /** Its file, where another suite has the same name. */
  readonly name: string;
  readonly file: string;
  readonly columns: readonly string[];
  /** The columns that its suspects name, those of the commonest cause first. */
  readonly blamed: readonly string[];
}

export interface PageCase {
  /** The place of the case's suite in `PageRun.suites`. */
  readonly suite: number;
  readonly name: string;
  readonly status: Status;
  readonly ms: number;
  readonly source?: string;
  readonly values?: readonly string[];
  readonly message?: string;
  /** The id of the case's suspect. */
  readonly cause?: number;
  /** Keys of `PageRun.traits`. */
  readonly traits?: readonly string[];
  /** Lines that are coloured as for a terminal. Left out where they are those of the case before. */
  readonly details?: string;
  readonly rerun?: string;
  /** Links to the case's artifacts. */
  readonly links?: readonly (readonly [name: string, href: string])[];
}

export interface PageRun {
  readonly suites: readonly PageSuite[];
  /** Each suspect's cause, by its id. */
  readonly causes: Readonly<Record<string, string>>;
  /** The word on each trait's badge. */
  readonly traits: Readonly<Record<string, string>>;
  readonly marks: Readonly<Record<Status, string>>;
}
