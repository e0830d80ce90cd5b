import { formatDuration } from "../../base/duration.ts";
import type { Sink } from "../../base/system/streams/sink.ts";
import type { Paint } from "../printable.ts";

export interface Pane {
  readonly sink: Sink;
  readonly paint: Paint;
}

export interface Panes {
  readonly report: Pane;
  /** The pane for errors, warnings and progress. */
  readonly aside: Pane;
  /** The width of the terminal that `aside` is; absent where it is none. */
  readonly width?: () => number;
}

export interface Progress {
  readonly fraction: number;
  readonly text: string;
}

const BAR_CELLS = 24;
const REDRAW_MS = 100;
/** Without a terminal, a plain line this often shows that the run is alive. */
const PLAIN_LINE_MS = 10_000;
const ERASE_LINE = "\r\x1b[2K";

/** Prints lines, and keeps a progress bar below them. */
export class Screen {
  readonly #started = performance.now();
  #timer?: Timer;
  #barShown = false;

  constructor(private readonly panes: Panes) {}

  print(lines: readonly string[], pane: Pane = this.panes.report): void {
    this.#eraseBar();
    pane.sink.write(`${lines.join("\n")}\n`);
  }

  showProgress(current: () => Progress | undefined): void {
    const draw = (): void => {
      try {
        this.#draw(current());
      } catch {
        // The next line that is printed meets the same failure, and reports it.
      }
    };
    this.#timer ??= setInterval(draw, this.panes.width ? REDRAW_MS : PLAIN_LINE_MS);
  }

  endProgress(): void {
    clearInterval(this.#timer);
    this.#eraseBar();
  }

  #draw(progress: Progress | undefined): void {
    if (!progress) return;
    const { aside, width } = this.panes;
    const fraction = Math.min(1, progress.fraction);
    const leftMs = ((performance.now() - this.#started) * (1 - fraction)) / fraction;
    const text =
      fraction > 0
        ? `${progress.text}, ${formatDuration(Math.ceil(leftMs / 1000) * 1000 || 1000)} left`
        : progress.text;
    if (!width) {
      aside.sink.write(`${text}\n`);
      return;
    }
    const full = Math.round(fraction * BAR_CELLS);
    const bar = aside.paint.cyan("━".repeat(full)) + aside.paint.dim("─".repeat(BAR_CELLS - full));
    aside.sink.write(`${ERASE_LINE}  ${bar} ${text.slice(0, Math.max(0, width() - BAR_CELLS - 4))}`);
    this.#barShown = true;
  }

  #eraseBar(): void {
    if (this.#barShown) this.panes.aside.sink.write(ERASE_LINE);
    this.#barShown = false;
  }
}
