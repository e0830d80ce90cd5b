// The quotes of the filter. The page's writer uses them too, for the links of the suspects.

export function quoted(text: string): string {
  return /^[^\s"=,]+$/.test(text) ? text : `"${text.replaceAll('"', '""')}"`;
}

/** A quote that is still open runs to the end. */
export const QUOTED: RegExp = /^"((?:[^"]|"")*)(?:"|$)/;

/** What stands within the quotes, if the text is all in quotes. */
export function unquoted(text: string): string | undefined {
  const [whole, inner] = QUOTED.exec(text) ?? [];
  return whole === text ? inner?.replaceAll('""', '"') : undefined;
}

/** The term that keeps just the rows with this value. */
export function termFor(column: string, value: string): string {
  return `${quoted(column)}=${quoted(value)}`;
}
