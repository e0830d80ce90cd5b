import { type Arbitrary, Random, stringMatching } from "fast-check";
import { xoroshiro128plus } from "pure-rand/generator/xoroshiro128plus";
import { recent } from "../../query/recent.ts";
import { patternLength, readPattern } from "../patterns.ts";
import { ACTIVE_CHARACTERS } from "./harmless.ts";
import { LARGEST } from "./sizes.ts";

const MOST_THROWS = 50_000;
/** One value in this many leans toward the ends of its range. */
const BIAS = 3;

class Exhausted extends Error {}

/** fast-check tries for ever where a pattern allows none of the characters that it knows. */
class LimitedRandom extends Random {
  left = MOST_THROWS;

  override nextInt(min?: number, max?: number): number {
    if (this.left-- <= 0) throw new Exhausted();
    return super.nextInt(min as number, max as number);
  }
}

/** Up to `count` values, which are the same for the same seed. */
export function* draw<T>(arbitrary: Arbitrary<T>, seed: number, count: number): Generator<T> {
  const random = new LimitedRandom(xoroshiro128plus(seed));
  for (let drawn = 0, failures = 0; drawn < count && failures < 3 + drawn / 2; drawn++) {
    random.left = MOST_THROWS;
    try {
      yield arbitrary.generate(random, BIAS).value;
    } catch (error) {
      if (!(error instanceof Exhausted)) throw error;
      failures++;
    }
  }
}

const SAMPLES = 120;
/** About what fast-check makes of a `+` or a `*`. */
const USUAL_REPEATS = 5;
/** No longer text is made for a pattern, since fast-check's time grows with every character. */
const LONGEST = 100_000;
/** fast-check cannot make text for assertions. Without them a pattern allows more, and the real one then sorts that out. */
const ASSERTIONS = /\(\?<?[=!](?:\\.|\[(?:\\.|[^\]\\])*\]|\((?:\\.|[^()\\])*\)|[^()\\[])*\)|\\[bB]/g;

interface PatternTexts {
  /** Absent where none can be made. */
  readonly arbitrary?: Arbitrary<string>;
  /** The shortest first. */
  readonly samples: readonly string[];
}

function arbitraryOf(pattern: RegExp): Arbitrary<string> | undefined {
  const source = pattern.source.replace(ASSERTIONS, "");
  try {
    const loose = new RegExp(source, pattern.flags === "" ? "" : "u");
    return stringMatching(loose).map((text) => text.replace(ACTIVE_CHARACTERS, "a"));
  } catch {
    // fast-check throws a plain Error for each construct that it lacks, such as a backreference.
    return undefined;
  }
}

/** Texts that are likely to match. */
export const textsMatching: (source: string) => PatternTexts = recent((source) => {
  const pattern = readPattern(source);
  const length = patternLength(source, USUAL_REPEATS);
  const arbitrary = pattern instanceof RegExp && length <= LONGEST ? arbitraryOf(pattern) : undefined;
  const count = Math.min(SAMPLES, LARGEST / length);
  const samples = arbitrary ? [...new Set(draw(arbitrary, 1, count))].sort((a, b) => a.length - b.length) : [];
  return { arbitrary: samples.length > 0 ? arbitrary : undefined, samples };
});
