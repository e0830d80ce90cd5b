const CAPACITY = 64;

/** Remembers the latest results by key: few enough that a new key for each of a million rows costs no memory. */
export function recent<T extends object>(compute: (key: string) => T): (key: string) => T {
  const results = new Map<string, T>();
  return (key) => {
    const known = results.get(key);
    if (known !== undefined) return known;
    const result = compute(key);
    if (results.size === CAPACITY) results.clear();
    results.set(key, result);
    return result;
  };
}
