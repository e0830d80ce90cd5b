import { type Json, tryParseJson } from "../model/json.ts";
import { parsePython } from "./python.ts";

let latest: { readonly text: string; readonly json: Json | undefined }[] = [];

/**
 * `tryParseJson` that remembers the last two texts. An output and its baseline are each read several times, to be
 * masked, compared and shown, and a large one would otherwise fill the memory with copies.
 */
export function recentJson(text: string): Json | undefined {
  const known = latest.find((each) => each.text === text);
  latest = latest.filter((each) => each !== known).slice(-1);
  const entry = known ?? { text, json: tryParseJson(text) };
  latest.push(entry);
  return entry.json;
}

/** Reads JSON, or a list, tuple or dict as Python prints it. Undefined for any other text. */
export function parseData(text: string): Json | undefined {
  const json = recentJson(text);
  return json === undefined ? parsePython(text) : json;
}
