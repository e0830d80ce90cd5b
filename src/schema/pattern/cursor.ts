/** A position in a pattern that is being read. */
export class Cursor {
  constructor(public rest: string) {}

  /** Moves past `start`, which must be anchored with `^`, if the rest begins with it. */
  take(start: RegExp): RegExpExecArray | undefined {
    const found = start.exec(this.rest) ?? undefined;
    if (found) this.rest = this.rest.slice(found[0].length);
    return found;
  }
}
