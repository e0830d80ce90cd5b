const KEYS = ["q", "show", "suite", "cause", "page", "case", "grid", "down", "across"] as const;

/**
 * All that a reader can change, as it stands in the page's address. What is absent has its default.
 * `q` is the filter's text, `show` a status or trait, `suite` and `grid` are rondos' files, and `case` lists the open
 * cases, with the one that is being read last.
 */
export type View = { readonly [Key in (typeof KEYS)[number]]?: string };

/** Takes the list back to its defaults, and leaves the grid as it is. */
export const WHOLE_LIST: View = {
  q: undefined,
  show: undefined,
  suite: undefined,
  cause: undefined,
  page: undefined,
  case: undefined,
};

/** Goes with a change that lists other cases. */
export const FROM_THE_TOP: View = { page: undefined, case: undefined };

export function viewIn(fragment: string): View {
  const given = new URLSearchParams(fragment.replace(/^#/, ""));
  return Object.fromEntries(KEYS.flatMap((key) => (given.has(key) ? [[key, given.get(key)]] : [])));
}

export function fragmentOf(view: View): string {
  const entries = KEYS.flatMap((key) => (view[key] === undefined ? [] : [[key, view[key]]]));
  return `#${new URLSearchParams(entries)}`;
}

/** Whether a view says anything about the list of cases. */
export function isOfList(view: View): boolean {
  return Object.keys(WHOLE_LIST).some((key) => key in view);
}
