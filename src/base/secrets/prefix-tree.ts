interface Branch {
  /** A text that passes through here. Its first `depth` characters are the way from the root. */
  readonly text: string;
  readonly depth: number;
  /** Whether one of the texts ends here. */
  isEnd: boolean;
  /** By the code of the character that comes next. */
  next: Map<number, Branch> | undefined;
}

/** How many characters of the way to `branch` stand in the text from `at` on. The first `known` do. */
function depthReached(branch: Branch, text: string, at: number, known: number): number {
  const most = Math.min(branch.depth, text.length - at);
  let depth = known;
  while (depth < most && branch.text.charCodeAt(depth) === text.charCodeAt(at + depth)) depth++;
  return depth;
}

/** A set of texts, as a radix tree: a search costs the same however many they are, and whatever their lengths. */
export class PrefixTree {
  readonly #root: Branch = { text: "", depth: 0, isEnd: false, next: undefined };
  #shortest = Number.POSITIVE_INFINITY;

  constructor(texts: Iterable<string> = []) {
    for (const text of texts) this.add(text);
  }

  get isEmpty(): boolean {
    return this.#root.next === undefined;
  }

  add(text: string): void {
    this.#shortest = Math.min(this.#shortest, text.length || 1);
    let branch = this.#root;
    while (branch.depth < text.length) {
      const code = text.charCodeAt(branch.depth);
      branch.next ??= new Map();
      const known = branch.next.get(code);
      let child = known ?? { text, depth: text.length, isEnd: false, next: undefined };
      const depth = depthReached(child, text, 0, branch.depth);
      if (depth < child.depth)
        child = { text, depth, isEnd: false, next: new Map([[child.text.charCodeAt(depth), child]]) };
      if (child !== known) branch.next.set(code, child);
      branch = child;
    }
    branch.isEnd = true;
  }

  has(text: string): boolean {
    return text !== "" && this.longestAt(text, 0) === text.length;
  }

  /** The length of the longest of the texts that stands in this one at `at`, or else 0. */
  longestAt(text: string, at: number): number {
    let longest = 0;
    for (let branch = this.#root; at + branch.depth < text.length; ) {
      const child = branch.next?.get(text.charCodeAt(at + branch.depth));
      if (!child || depthReached(child, text, at, branch.depth + 1) < child.depth) break;
      if (child.isEnd) longest = child.depth;
      branch = child;
    }
    return longest;
  }

  /** Whether one of the texts begins with all of this one from `at` on. */
  continues(text: string, at: number): boolean {
    const length = text.length - at;
    for (let branch = this.#root; branch.depth < length; ) {
      const child = branch.next?.get(text.charCodeAt(at + branch.depth));
      if (!child || depthReached(child, text, at, branch.depth + 1) < Math.min(child.depth, length)) return false;
      branch = child;
    }
    return true;
  }

  /** Replaces the texts wherever they stand in this one. Those that overlap are replaced as one. */
  replaceIn(text: string, replacement: (found: string) => string): string {
    if (text.length < this.#shortest) return text;
    let replaced = "";
    let read = 0;
    for (let start = 0; start <= text.length - this.#shortest; start++) {
      let end = start + this.longestAt(text, start);
      if (end === start) continue;
      for (let at = start + 1; at < end; at++) end = Math.max(end, at + this.longestAt(text, at));
      replaced += text.slice(read, start) + replacement(text.slice(start, end));
      read = end;
      start = end - 1;
    }
    return replaced + text.slice(read);
  }
}
