import { refuse, say, structured } from "../answers.ts";
import { mended } from "../mended.ts";
import { choice, integer, list, nullable, object, READS, record, string } from "../schemas.ts";

const CENTS = { bookmark: 150, notebook: 800, tote: 1200 };
const PERCENT_OFF = { SPRING: 10, STUDENT: 15 };

export const priceGifts = {
  name: "price_gifts",
  description: "Adds up a basket from the gift counter. An unknown coupon takes nothing off",
  annotations: READS,
  inputSchema: object(
    {
      lines: list(
        object({ item: choice(Object.keys(CENTS)), quantity: { ...integer(1, 99), default: 1 } }, ["item"]),
        0,
        20,
      ),
      coupon: nullable(string(1, 24)),
    },
    ["lines"],
  ),
  outputSchema: record({ cents: { type: "integer", minimum: 0 } }),
  run({ lines, coupon }) {
    const amounts = lines.map(({ item, quantity }) => CENTS[item] * quantity);
    const add = (sum, amount) => sum + amount;
    const total = mended ? amounts.reduce(add, 0) : amounts.reduce(add);
    const known = mended ? Object.hasOwn(PERCENT_OFF, coupon) : coupon in PERCENT_OFF;
    return structured({ cents: Math.round(total * (1 - (known ? PERCENT_OFF[coupon] : 0) / 100)) });
  },
};

export const previewCard = {
  name: "preview_card",
  description: "Lists the glyphs that the press needs for a gift card",
  annotations: READS,
  inputSchema: object(
    {
      message: string(0, 60),
      ink: {
        anyOf: [choice(["black", "gold"]), record({ hex: { type: "string", pattern: "^#[0-9a-f]{6}$" } })],
        default: "black",
      },
    },
    ["message"],
  ),
  outputSchema: record({ ink: { type: "string" }, glyphs: { type: "array", items: { type: "string" } } }),
  run({ message, ink }) {
    if (message === "") return (mended ? refuse : say)("A blank card needs no printing");
    const letters = mended ? [...message.toWellFormed()] : message.split("");
    return structured({ ink: ink.hex ?? ink, glyphs: letters.map((letter) => `${encodeURIComponent(letter)}.svg`) });
  },
};
