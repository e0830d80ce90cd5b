import { clip, counted, grouped, listed } from "../../model/words.ts";
import type { Blamed } from "./blame.ts";
import type { Value } from "./values.ts";

const LONGEST_SHOWN = 80;
const MOST_TWINS = 3;

/** How many rows failed in all, and for the cause in question. */
interface Failed {
  readonly inAll: number;
  readonly thisWay: number;
}

function aboutTheOthers({ failed, hits }: Blamed, { inAll, thisWay }: Failed): string {
  if (failed === inAll) return "no other row did";
  if (hits === thisWay) return "no other row failed this way";
  return `${counted(thisWay - hits, "other row")} failed this way`;
}

/** "all 40 rows with `locale=tr` failed; no other row did". The second half needs `failures`. */
export function sentence(group: Blamed, columns: readonly string[], failures?: Failed): string {
  const shown = ({ column, text }: Value): string => `\`${columns[column]}=${clip(text, LONGEST_SHOWN)}\``;
  const { rows, failed, values, twins } = group;
  const share = failed < rows ? `${grouped(failed)} of ${grouped(rows)}` : rows === 2 ? "both" : `all ${grouped(rows)}`;
  const also = twins.length > 0 ? ` (the same rows have ${listed(twins.slice(0, MOST_TWINS).map(shown))})` : "";
  const claim = `${share} rows with ${listed(values.map(shown))}${also} failed`;
  return failures ? `${claim}; ${aboutTheOthers(group, failures)}` : claim;
}
