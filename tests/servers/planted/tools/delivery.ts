import { ErrorCode, McpError } from "@modelcontextprotocol/sdk/types.js";
import { inCallback, refuse, reporting, say, structured } from "../answers.ts";
import { BOOKS } from "../books.ts";
import { mended } from "../mended.ts";
import { choice, integer, nullable, object, READS, record, string } from "../schemas.ts";

const RATES = {
  domestic: { standard: { cents: 300 }, express: { cents: 600 }, overnight: { cents: 1200 } },
  europe: { standard: { cents: 700 }, express: { cents: 1400 }, overnight: { cents: 2900 } },
  world: { standard: { cents: 1100 }, express: { cents: 2600 } },
};
const BANDS = [
  { below: 500, factor: 1 },
  { below: 5000, factor: 2 },
  { below: mended ? Infinity : 18_000, factor: 4 },
];

export const quoteShipping = {
  name: "quote_shipping",
  description: "Gives the postage for a parcel",
  annotations: READS,
  inputSchema: object(
    {
      parcel: object({ grams: integer(1, 18_000), fragile: { type: "boolean", default: false } }, ["grams"]),
      zone: { ...choice(Object.keys(RATES)), default: "domestic" },
      speed: { ...choice(Object.keys(RATES.domestic)), default: "standard" },
    },
    ["parcel"],
  ),
  outputSchema: record({ cents: { type: "integer", minimum: 0 } }),
  run({ parcel: { grams, fragile }, zone, speed }) {
    const rate = RATES[zone][speed];
    if (mended && !rate) return refuse(`There is no ${speed} service to the zone ${zone}`);
    const band = BANDS.find(({ below }) => grams < below);
    return structured({ cents: rate.cents * band.factor + (fragile ? 250 : 0) });
  },
};

export const previewLabel = {
  name: "preview_label",
  description: "Lays out an address label, with the data of its barcode",
  annotations: READS,
  inputSchema: record({
    recipient: object(
      {
        name: string(1, 60),
        address: record({ street: string(1, 80), postcode: { type: "string", pattern: "^[0-9]{5}$" } }),
        phone: nullable({ type: "string", pattern: "^\\+[0-9]{7,14}$" }),
      },
      ["name", "address"],
    ),
  }),
  run: reporting("stack", ({ recipient: { name, address } }) => {
    const parts = address.street.match(mended ? /^(\d*) ?(.*)$/s : /^(\d*) ?(.*)$/);
    const street = `${parts[2]} ${parts[1]}`.trim();
    return inCallback((done) => {
      const barcode = btoa(mended ? name.replace(/[\u0100-\u{10ffff}]/gu, "?") : name);
      done(say([name, street, address.postcode, barcode].join("\n")));
    });
  }),
};

const ORDERS = new Map([["ord_k7Qm2xV9pL4s", { parcels: [BOOKS[2].title, BOOKS[0].title] }]]);

/** A decoy with no bug. It refuses all but one order, in both ways, and repeats a title that reads like a fault. */
export const trackOrder = {
  name: "track_order",
  description: "Says where a book of an order is",
  annotations: READS,
  inputSchema: object(
    {
      order: { type: "string", pattern: "^ord_[A-Za-z0-9]{12}$" },
      title: string(1, 80),
      parcel: { ...integer(1, 9), default: 1 },
    },
    ["order", "title"],
  ),
  run({ order, title, parcel }) {
    if (!ORDERS.has(order)) throw new McpError(ErrorCode.InvalidParams, `There is no order ${order}`);
    const packed = ORDERS.get(order).parcels[parcel - 1];
    return packed === title ? say("On its way") : refuse(`Error: ${title} is not in parcel ${parcel}`);
  },
};
