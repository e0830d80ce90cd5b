import { BOOKS } from "./books.ts";
import { checkInput, TOOLS } from "./shop.ts";

const label = (name, street) => ({ recipient: { name, address: { street, postcode: "00000" } } });
const hasLineBreak = ({ recipient }) => /[\n\r\u2028\u2029]/.test(recipient.address.street);
const hasNullGenre = ({ filter }) => filter?.genre === null;
const hasNoRate = ({ zone, speed }) => zone === "world" && speed === "overnight";
const hasLongComment = ({ comment = "" }) => [...comment].length > 255;

// `when` sees arguments that got past validation, with their defaults. Where two bugs meet, the first is hit.
const PLANTED = [
  {
    name: "null genre",
    tool: "search_books",
    kind: "internal-error",
    cause: "The nullable genre is compared only with undefined before it is put in lower case.",
    example: { query: "a", filter: { genre: null } },
    when: hasNullGenre,
  },
  {
    name: "page size of zero",
    tool: "search_books",
    kind: "bad-output",
    cause: "The number of pages is a division by the page size, and goes out as null.",
    example: { query: "a", page: { size: 0 } },
    when: (args) => !hasNullGenre(args) && args.page.size === 0,
  },
  {
    name: "forgotten view",
    tool: "get_book",
    kind: "hang",
    cause: "Once a real id has found a book, no branch answers for the third view.",
    example: { id: BOOKS[0].id, view: "sample" },
    when: ({ id, view }) => view === "sample" && BOOKS.some((book) => book.id === id),
  },
  {
    name: "branch named twice",
    tool: "check_stock",
    kind: "hang",
    cause: "It waits for as many distinct answers as the list has items.",
    example: { title: "a", branches: ["harbour", "harbour"] },
    when: ({ branches }) => new Set(branches).size < branches.length,
  },
  {
    name: "required branch left out",
    tool: "opening_hours",
    kind: "crash",
    cause: "Validation does not require the branch, and a callback looks it up.",
    example: { day: 0 },
    when: ({ branch }) => branch === undefined,
  },
  {
    name: "negative day",
    tool: "opening_hours",
    kind: "internal-error",
    cause: "The remainder of a negative number is negative, and is used as an index.",
    example: { branch: "harbour", day: -1 },
    when: ({ branch, day }) => branch !== undefined && typeof day === "number" && day < 0,
  },
  {
    name: "empty basket",
    tool: "price_gifts",
    kind: "internal-error",
    cause: "The sum is a reduce with no first value.",
    example: { lines: [] },
    when: ({ lines }) => lines.length === 0,
  },
  {
    name: "coupon named like a built-in property",
    tool: "price_gifts",
    kind: "bad-output",
    cause: "The lookup also finds what every object inherits, so the price goes out as null.",
    example: { lines: [{ item: "bookmark" }], coupon: "valueOf" },
    when: ({ lines, coupon }) => lines.length > 0 && coupon in {},
  },
  {
    name: "blank card",
    tool: "preview_card",
    kind: "bad-output",
    cause: "An early return has no structured content, which the outputSchema calls for.",
    example: { message: "" },
    when: ({ message }) => message === "",
  },
  {
    name: "emoji on a card",
    tool: "preview_card",
    kind: "internal-error",
    cause: "The message is split into UTF-16 units, and half of a pair cannot be encoded.",
    example: { message: "😀" },
    when: ({ message }) => /[\ud800-\udfff]/.test(message),
  },
  {
    name: "overnight to the world",
    tool: "quote_shipping",
    kind: "internal-error",
    cause: "The table of rates lacks one pair of zone and speed.",
    example: { parcel: { grams: 1 }, zone: "world", speed: "overnight" },
    when: hasNoRate,
  },
  {
    name: "heaviest parcel",
    tool: "quote_shipping",
    kind: "internal-error",
    cause: "The last weight band leaves out its own upper bound.",
    example: { parcel: { grams: 18_000 } },
    when: (args) => !hasNoRate(args) && args.parcel.grams === 18_000,
  },
  {
    name: "street on two lines",
    tool: "preview_label",
    kind: "internal-error",
    cause: "The dot of a pattern does not match a line break, and the match is used unchecked.",
    example: label("a", "\n"),
    when: hasLineBreak,
  },
  {
    name: "name in another script",
    tool: "preview_label",
    kind: "crash",
    cause: "A callback gives the name to btoa, which takes only Latin-1.",
    example: label("я", "a"),
    when: (args) => !hasLineBreak(args) && /[\u0100-\uffff]/.test(args.recipient.name),
  },
  {
    name: "gap between tiers",
    tool: "loyalty_tier",
    kind: "bad-output",
    cause: "No tier covers a fifth of the range, far from any bound, so only random values are likely to land there.",
    example: { points: 6000 },
    when: ({ points }) => points >= 6000 && points < 8000,
  },
  {
    name: "long comment",
    tool: "review_shop",
    kind: "hang",
    cause: "The column is narrower than the schema allows, and the callback drops the error.",
    example: { stars: 1, comment: "a".repeat(256) },
    when: hasLongComment,
  },
  {
    name: "six stars",
    tool: "review_shop",
    kind: "accepts-invalid",
    cause: "Validation still has an older scale of ten.",
    example: { stars: 6 },
    when: (args) => !hasLongComment(args) && args.stars > 5,
  },
  {
    name: "subscriber with no name",
    tool: "subscribe",
    kind: "crash",
    cause: "A callback splits the optional name.",
    example: { email: "a@a.invalid" },
    when: ({ name }) => name === undefined,
  },
];

/** Any arguments trigger at most one bug of a tool. `review_shop` and `subscribe` are not marked read-only. */
export const BUGS = PLANTED.map(({ when, ...bug }) => ({
  ...bug,
  triggers(given) {
    const { args } = checkInput(TOOLS.get(bug.tool), given);
    return args !== undefined && when(args);
  },
}));
