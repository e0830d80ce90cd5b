// The tools that the demo's server has only where a variable gives it an API or a folder. Without one, it touches nothing.

import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import type { CallToolResult } from "@modelcontextprotocol/sdk/types.js";
import { z } from "zod";

export function answer(text: string): CallToolResult {
  return { content: [{ type: "text", text }] };
}

export function refusal(text: string): CallToolResult {
  return { ...answer(text), isError: true };
}

export function addExchange(server: McpServer, api: string): void {
  const currency = z.string().regex(/^[A-Z]{3}$/);
  const inputSchema = { amount: z.number(), from: currency, to: currency };
  const description = "Converts money at the rate that an API gives.";
  const annotations = { readOnlyHint: true };
  server.registerTool("exchange", { description, inputSchema, annotations }, async ({ amount, from, to }) => {
    const response = await fetch(`${api}/rates/${from}?to=${to}`);
    if (!response.ok) return refusal(`no rate from ${from} to ${to}: the API answered ${response.status}`);
    const rate = z.object({ rate: z.number() }).safeParse(await response.json().catch(() => undefined)).data?.rate;
    return rate === undefined ? refusal("the API's answer has no rate") : answer(`${(amount * rate).toFixed(2)} ${to}`);
  });
}

export function addNotes(server: McpServer, folder: string): void {
  // A name has no slash and no dot, so no note lies outside the folder.
  const name = z.string().regex(/^[\w-]{1,64}$/);
  const fileOf = (note: string): string => join(folder, `${note}.txt`);
  const withNote =
    (act: (file: string) => string) =>
    (args: { name: string }): CallToolResult =>
      existsSync(fileOf(args.name)) ? answer(act(fileOf(args.name))) : refusal(`no note named ${args.name}`);

  server.registerTool(
    "add_note",
    { description: "Saves a new note as NAME.txt.", inputSchema: { name, text: z.string() } },
    (args) => {
      if (existsSync(fileOf(args.name))) return refusal(`there is a note named ${args.name} already`);
      writeFileSync(fileOf(args.name), args.text, { flag: "wx" });
      return answer("saved");
    },
  );
  server.registerTool(
    "read_note",
    { description: "Gives a note's text.", inputSchema: { name }, annotations: { readOnlyHint: true } },
    withNote((file) => readFileSync(file, "utf8")),
  );
  server.registerTool(
    "delete_note",
    { description: "Deletes a note.", inputSchema: { name } },
    withNote((file) => {
      rmSync(file);
      return "deleted";
    }),
  );
}
