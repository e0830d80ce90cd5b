// A key of `column=value` pairs changes with the columns that a rondo reads, and in format 1 with any cell. A row that
// lost its baselines that way would pass unseen, so they are found by the pairs that still hold.

import { textOf } from "../../base/json.ts";
import type { Row } from "../../base/row.ts";
import type { Secrets } from "../../base/secrets/secrets.ts";
import { columnName, columnsOf, type Rondo, scopeOf } from "../../rondo/rondo.ts";
import { knownIn } from "../../rondo/secrets.ts";
import { NUMBER } from "./orphans.ts";

type Pair = readonly [name: string, value: string];

const ANY_NAME = /(?:^|, )([^,=]+)=/g;
const numberOf = (key: string): string => NUMBER.exec(key)?.[0] ?? "";

/** A value may hold what looks like a further pair, but no name comes twice. */
function pairsIn(key: string, names: RegExp): Pair[] {
  const starts = [...key.matchAll(names)].filter(
    (start, index, all) => all.findIndex((other) => other[1] === start[1]) === index,
  );
  if (starts[0]?.index !== 0) return [];
  return starts.map((start, at) => [
    start[1] as string,
    key.slice(start.index + start[0].length, starts[at + 1]?.index),
  ]);
}

const joined = (pairs: readonly Pair[]): string => pairs.map(([name, value]) => `${name}=${value}`).join(", ");

/** The stored keys that have these names. */
interface Index {
  readonly names: readonly string[];
  /** The key columns that are not among them. */
  readonly lacking: readonly string[];
  /** By those pairs. */
  readonly keys: Map<string, string[]>;
}

/** The stored keys that are no row's own. */
export class FormerKeys {
  /** Those with the most names come first. */
  readonly #indexes: readonly Index[];
  /** How many rows have taken one from each list of keys. */
  readonly #taken = new Map<string[], number>();

  constructor(
    private readonly rondo: Rondo,
    stored: Iterable<string>,
  ) {
    const { usage, keyColumns, layers, plan } = rondo;
    const ofKey = keyColumns.map((index) => columnName(rondo, index));
    // A name that the rondo asks for may have been a column, and then decided the call.
    const asked = [...usage.asked].filter((name) => layers.table.indexOf(name) === undefined);
    const [known, deciding] = [new Set([...columnsOf(rondo), ...asked]), new Set([...ofKey, ...asked])];
    const knownName = new RegExp(`(?:^|, )(${[...known].map(RegExp.escape).join("|")})=`, "g");
    const indexes = new Map<string, Index>();
    const add = (key: string, pairs: readonly Pair[]): void => {
      const names = pairs.map(([name]) => name);
      const { keys } = indexes.getOrInsertComputed(JSON.stringify(names), () => ({
        names,
        lacking: ofKey.filter((name) => !names.includes(name)),
        keys: new Map(),
      }));
      const [text, alike] = [joined(pairs), keys.get(joined(pairs))];
      if (!alike) keys.set(text, [key]);
      else if (alike.at(-1) !== key) alike.push(key);
    };
    const inNumberOrder = new Intl.Collator("en", { numeric: true }).compare;
    for (const key of [...stored].sort((left, right) => inNumberOrder(numberOf(left), numberOf(right)))) {
      for (const text of new Set([key, key.replace(NUMBER, "")])) {
        for (const pairs of [pairsIn(text, knownName), pairsIn(text, ANY_NAME)]) {
          const kept = pairs.filter(([name]) => known.has(name));
          const gained = ofKey.filter((column) => !kept.some(([name]) => name === column));
          // One column that has gone and one that has come may be one with a new name.
          if (gained.length === 1 && pairs.length === kept.length + 1)
            add(
              key,
              pairs.map(([name, value]) => [known.has(name) ? name : (gained[0] as string), value]),
            );
          for (const part of [kept, kept.filter(([name]) => deciding.has(name))]) add(key, part);
        }
      }
    }
    this.#indexes = [...indexes.values()]
      // With `case`, a stored key may only look like pairs.
      .filter(({ names, lacking }) => names.length > 0 && !(plan.label && lacking.length > 0))
      .sort((left, right) => left.lacking.length - right.lacking.length || right.names.length - left.names.length);
  }

  /** Rows that agree with the same keys take them in their order. `masks` are the ways a key may hide secrets. */
  find(row: Row, masks: readonly Secrets[]): { key: string; hasAllColumns: boolean } | undefined {
    const { rondo } = this;
    const layers = { ...rondo.layers, overrides: new Map() };
    const [inRow, withoutRow] = [scopeOf({ ...rondo, layers }, row), scopeOf({ ...rondo, layers })];
    const textIn = (name: string): string => {
      const index = layers.table.indexOf(name);
      const value = index === undefined ? knownIn(scopeOf(rondo), name) : row.cells[index];
      return value === undefined ? "" : textOf(value);
    };
    // Before a column came, the call had the value under `keys`. With any other, it is another call.
    const isAsBefore = (name: string): boolean =>
      !layers.defaults.has(name) || textOf(knownIn(inRow, name) ?? "") === textOf(knownIn(withoutRow, name) ?? "");
    for (const { names, lacking, keys } of this.#indexes) {
      const text = joined(names.map((name) => [name, textIn(name)]));
      const alike = masks.map((secrets) => keys.get(secrets.mask(text))).find(Boolean);
      if (!alike || !lacking.every(isAsBefore)) continue;
      const taken = this.#taken.get(alike) ?? 0;
      if (taken < alike.length - 1) this.#taken.set(alike, taken + 1);
      return { key: alike[taken] as string, hasAllColumns: lacking.length === 0 };
    }
    return undefined;
  }
}
