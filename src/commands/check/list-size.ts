import type { Panel } from "../../base/event.ts";
import type { Json } from "../../base/json.ts";
import { counted, grouped } from "../../base/words.ts";
import type { Examined } from "./examine.ts";

/** Each model counts in its own way, and this is the usual rule of thumb. */
const CHARACTERS_PER_TOKEN = 4;
const MOST_LISTED = 5;

type Size = { readonly characters: number; readonly tokens: number };

/** Of the value as JSON without spaces. */
export function sizeOf(value: Json): Size {
  const characters = JSON.stringify(value).length;
  return { characters, tokens: Math.ceil(characters / CHARACTERS_PER_TOKEN) };
}

/** The size of each server's list of tools, and of the largest among them. */
export function sizePanel(servers: readonly Examined[]): Panel {
  const data = servers.map(({ server, info, tools }) => ({
    server: info.name ?? server,
    tools: tools.length,
    ...sizeOf(tools),
    largest: tools
      .map((tool) => ({ name: tool.name, ...sizeOf(tool) }))
      .sort((a, b) => b.characters - a.characters)
      .slice(0, MOST_LISTED),
  }));
  const row = (label: string, { characters, tokens }: Size): Panel["rows"][number] => ({
    cells: [label, grouped(characters), grouped(tokens)],
  });
  const rows = data.flatMap((list) => [
    row(`${list.server}: ${counted(list.tools, "tool")}`, list),
    ...list.largest.map((tool) => row(`  ${tool.name}`, tool)),
  ]);
  return { key: "tool_lists", title: "Size of the tool list", head: ["", "characters", "tokens, about"], rows, data };
}
