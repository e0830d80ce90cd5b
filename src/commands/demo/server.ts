import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import type { CallToolResult } from "@modelcontextprotocol/sdk/types.js";
import { z } from "zod";
import { version } from "../../../package.json";
import { addExchange, addNotes, answer, refusal } from "./extras.ts";

const { REFRAIN_DEMO_API, REFRAIN_DEMO_NOTES, REFRAIN_DEMO_OLD } = process.env;

/** An amount in the quantity's base unit is `(amount + offset) * factor`. */
const UNITS = {
  m: { quantity: "length", factor: 1, offset: 0 },
  km: { quantity: "length", factor: 1000, offset: 0 },
  ft: { quantity: "length", factor: 0.3048, offset: 0 },
  // An old release, with a rough mile, gives `--against` something to find.
  mi: { quantity: "length", factor: REFRAIN_DEMO_OLD ? 1600 : 1609.344, offset: 0 },
  kg: { quantity: "mass", factor: 1, offset: 0 },
  lb: { quantity: "mass", factor: 0.45359237, offset: 0 },
  C: { quantity: "temperature", factor: 1, offset: 273.15 },
  F: { quantity: "temperature", factor: 5 / 9, offset: 459.67 },
};

type Unit = keyof typeof UNITS;

interface Conversion {
  readonly amount: number;
  readonly from: Unit;
  readonly to: Unit;
  /** The range of `digits` is left unchecked on purpose, so that `refrain fuzz` has a bug to find. */
  readonly digits?: number;
}

function convert({ amount, from, to, digits = 2 }: Conversion): CallToolResult {
  const [source, target] = [UNITS[from], UNITS[to]];
  if (source.quantity !== target.quantity) return refusal(`cannot convert ${source.quantity} to ${target.quantity}`);
  const converted = ((amount + source.offset) * source.factor) / target.factor - target.offset;
  return answer(`${Number(converted.toFixed(digits))} ${to}`);
}

/** Serves until the client closes its input. */
export async function serveDemo(): Promise<void> {
  const server = new McpServer({ name: "refrain-demo", version });
  const unit = z.enum(Object.keys(UNITS) as Unit[]);
  const inputSchema = { amount: z.number(), from: unit, to: unit, digits: z.number().int().optional() };
  const description = "Converts an amount from one unit to another.";
  server.registerTool("convert", { description, inputSchema, annotations: { readOnlyHint: true } }, convert);
  if (REFRAIN_DEMO_API) addExchange(server, REFRAIN_DEMO_API);
  if (REFRAIN_DEMO_NOTES) addNotes(server, REFRAIN_DEMO_NOTES);
  await server.connect(new StdioServerTransport());
  await new Promise((resolve) => process.once("beforeExit", resolve));
}
