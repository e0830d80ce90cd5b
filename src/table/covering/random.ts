/** Gives a whole number from 0 up to, but not including, `bound`. */
export type Random = (bound: number) => number;

/** Xorshift from a fixed seed. With integers alone, every machine draws the same numbers. */
export function fixedRandom(): Random {
  let state = 0x2545f491;
  return (bound) => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 1) % bound;
  };
}
