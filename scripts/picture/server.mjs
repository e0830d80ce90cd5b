// A server with two planted bugs, so that the picture of the HTML report has something to show.
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { z } from "zod";

const server = new McpServer({ name: "prices", version: "1.0.0" });
const inputSchema = { amount: z.number(), currency: z.string(), locale: z.string() };

server.registerTool("format_price", { inputSchema }, ({ amount, currency, locale }) => {
  // In Turkish, the I of INR has no dot in lower case.
  const code = currency.toLocaleLowerCase(locale);
  if (!/^[a-z]{3}$/.test(code)) throw new Error(`unknown currency "${code}"`);
  const digits = currency === "JPY" ? 0 : 2;
  const shown = amount.toLocaleString(locale, { minimumFractionDigits: digits, maximumFractionDigits: digits });
  return { content: [{ type: "text", text: locale === "ja" && amount < 0 ? shown.slice(1) : `${shown} ${currency}` }] };
});

await server.connect(new StdioServerTransport());
