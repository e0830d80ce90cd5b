import type { Json, JsonObject } from "./json.ts";

/** One call, whole and unmasked. */
export interface CallRecord {
  readonly request: JsonObject;
  /** Absent where no proper reply came. */
  readonly reply?: JsonObject;
  readonly notifications?: readonly Json[];
  /** What the server sent to the fake APIs meanwhile, without its credentials. */
  readonly apiRequests?: readonly Json[];
  /** Whether the call went to the reference of `--against`. */
  readonly isToReference?: boolean;
}

/** Stands in a log between two starts of its server. */
export const RESTART_MARK = "\n(Refrain starts the server again here)\n";

/** Takes all that one server or service logs, over all its starts. */
export interface LogCopy {
  readonly write: (lines: string) => void;
  /** Says that the server or service is no longer in use. */
  close(): void;
}

/** What `--artifacts` keeps of a step or a failed start, should its case fail. It reaches no report. */
export interface RawEvidence {
  /** Emptied once its row has passed, so that rows which wait to be reported hold no replies. */
  calls: readonly CallRecord[];
  readonly logs: readonly LogCopy[];
}

/** Where a failed case's evidence was written. Each path starts with the folder that `--artifacts` named. */
export interface ArtifactPaths {
  readonly folder: string;
  /** The files in the folder, and then the logs of its servers and services. */
  readonly files: readonly string[];
}
