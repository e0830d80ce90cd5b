/** Where a report's text goes. */
export interface Sink {
  /** May hold the text back briefly. A failure to write is thrown, now or from a later call, as a FatalError. */
  write(text: string): void;
  /** Resolves once the reader has caught up. Undefined while it keeps up, so that the hot path need not wait. */
  backlog(): Promise<void> | undefined;
}

export interface ClosableSink extends Sink {
  /** Resolves when everything is written. */
  close(): Promise<void>;
}

/** Text is gathered up to this many characters, since each write is a system call. */
export const SINK_BUFFER: number = 32 * 1024;
