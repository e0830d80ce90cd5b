import { afterSpace, endOfString, jsonExtent } from "../../model/json-scanner.ts";

/** JSON in a string in JSON, as a server that wraps another's response sends it. */
const DEEPEST = 4;

function decodedSpan(json: string, depth: number): string {
  let decoded = "";
  let read = 0;
  for (let start = json.indexOf('"'); start >= 0; start = json.indexOf('"', read)) {
    const end = endOfString(json, start);
    const written = json.slice(start, end);
    const plain = written.includes("\\") ? `"${withStringsDecoded(JSON.parse(written), depth + 1)}"` : written;
    decoded += json.slice(read, start) + plain;
    read = end;
  }
  return decoded + json.slice(read);
}

/** The text as it reads once the escapes in its JSON are undone, wherever in it that JSON stands. */
export function withStringsDecoded(text: string, depth = 0): string {
  if (depth > DEEPEST || !text.includes("\\")) return text;
  const whole = jsonExtent(text, 0);
  if (whole.isValid && afterSpace(text, whole.end) === text.length) return decodedSpan(text, depth);
  let decoded = "";
  let read = 0;
  const opener = /[[{]/g;
  for (let found = opener.exec(text); found; found = opener.exec(text)) {
    const start = found.index;
    const { end, isValid } = jsonExtent(text, start);
    opener.lastIndex = end;
    if (!isValid) continue;
    decoded += text.slice(read, start) + decodedSpan(text.slice(start, end), depth);
    read = end;
  }
  return decoded + text.slice(read);
}
