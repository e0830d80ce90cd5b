import { type Arbitrary, Random } from "fast-check";
import { xoroshiro128plus } from "pure-rand/generator/xoroshiro128plus";

const MOST_THROWS = 50_000;
/** One value in this many leans toward the ends of its range. */
const BIAS = 3;

class Exhausted extends Error {}

/** fast-check tries for ever where a pattern allows none of the characters that it knows. */
class LimitedRandom extends Random {
  left = MOST_THROWS;

  override nextInt(min: number, max: number): number {
    if (this.left-- <= 0) throw new Exhausted();
    return super.nextInt(min, max);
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
