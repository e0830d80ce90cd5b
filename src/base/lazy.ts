/** Computes a value on first use. With `require`, it keeps a heavy library out of start-up. */
export function lazy<T>(compute: () => T): () => T {
  let held: { value: T } | undefined;
  return () => {
    held ??= { value: compute() };
    return held.value;
  };
}
