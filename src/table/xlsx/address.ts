const ADDRESS = /^([A-Z]{1,3})([1-9]\d{0,6})$/;

/** `AB` for the column of index 27. */
export function columnLetters(index: number): string {
  return (index < 26 ? "" : columnLetters(Math.floor(index / 26) - 1)) + String.fromCharCode(65 + (index % 26));
}

/** Rows count from 1, as people see them, and columns from 0. */
export function parseAddress(address: string): { line: number; column: number } {
  const match = ADDRESS.exec(address);
  if (!match) throw new RangeError("a cell has no valid address");
  const letters = match[1] as string;
  let column = 0;
  for (let at = 0; at < letters.length; at++) column = column * 26 + letters.charCodeAt(at) - 64;
  return { line: Number(match[2]), column: column - 1 };
}
