import type { RunEvent } from "../base/event.ts";
import type { Sink } from "../base/system/streams/sink.ts";

/**
 * Turns events into one format. Their texts arrive with secrets masked and long values cut, but not escaped.
 * Only `end` may return a promise.
 */
export type Reporter = (event: RunEvent) => void | Promise<void>;

/** `folder` is where the report will lie, if that is not the current one. */
export type CreateReporter = (sink: Sink, folder?: string) => Reporter;
