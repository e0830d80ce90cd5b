import { inCallback, refuse, say, structured } from "../answers.ts";
import { mended } from "../mended.ts";
import { choice, integer, list, object, READS, record, string, WRITES } from "../schemas.ts";

const TIERS = [
  { name: "reader", from: 0, to: 1999 },
  { name: "regular", from: 2000, to: mended ? 7999 : 5999 },
  { name: "patron", from: 8000, to: 10_000 },
];

export const loyaltyTier = {
  name: "loyalty_tier",
  description: "Names the tier that a number of points earns",
  annotations: READS,
  inputSchema: record({ points: integer(0, 10_000) }),
  outputSchema: record({ tier: choice(TIERS.map(({ name }) => name)) }),
  run: ({ points }) => structured({ tier: TIERS.find(({ from, to }) => from <= points && points <= to)?.name }),
};

const review = (mostStars) => object({ stars: integer(1, mostStars), comment: string(0, 2000) }, ["stars"]);
const COMMENT_COLUMN_WIDTH = 255;

function insertComment(comment, callback) {
  setImmediate(callback, [...comment].length > COMMENT_COLUMN_WIDTH ? new Error("too long for its column") : null);
}

export const reviewShop = {
  name: "review_shop",
  description: "Leaves a review of the shop",
  annotations: WRITES,
  inputSchema: review(5),
  checkedAs: review(10),
  run: ({ stars, comment = "" }) =>
    new Promise((resolve) => {
      insertComment(comment, (error) => {
        if (!error) resolve(say(`Thank you for ${stars} stars`));
        else if (mended) resolve(refuse(`We can keep only ${COMMENT_COLUMN_WIDTH} characters of a comment`));
      });
    }),
};

export const subscribe = {
  name: "subscribe",
  description: "Signs a reader up for the newsletter",
  annotations: WRITES,
  inputSchema: object(
    {
      email: { type: "string", format: "email", maxLength: 254 },
      name: string(1, 60),
      topics: { ...list(choice(["events", "offers", "new books"]), 1, 3), uniqueItems: true, default: ["events"] },
    },
    ["email"],
  ),
  run: ({ email, name, topics }) =>
    inCallback((done) => {
      const [firstName] = (mended ? (name ?? "reader") : name).split(" ");
      done(say(`Dear ${firstName}, ${email} will hear about ${topics.join(" and ")}`));
    }),
};
