import { inCallback, refuse, reporting, say, structured } from "../answers.ts";
import { BOOKS } from "../books.ts";
import { mended } from "../mended.ts";
import { choice, integer, list, nullable, object, READS, record, string } from "../schemas.ts";

const BOOK_ID = { type: "string", pattern: "^bk_[0-9a-f]{8}$" };

export const searchBooks = {
  name: "search_books",
  description: "Finds books by words in their titles",
  annotations: READS,
  inputSchema: object(
    {
      query: { ...string(1, 80), examples: ["tides"] },
      filter: object({ genre: nullable(string(1, 30)), maxCents: integer(0, 50_000) }),
      page: {
        ...object({ number: { ...integer(1, 100), default: 1 }, size: { ...integer(0, 50), default: 10 } }),
        default: {},
      },
    },
    ["query"],
  ),
  outputSchema: record({
    books: list(record({ id: BOOK_ID, title: { type: "string" } }), 0, 50),
    pages: { type: "integer", minimum: 0 },
  }),
  run: reporting("message", ({ query, filter: { genre, maxCents = Infinity } = {}, page }) => {
    const anyGenre = mended ? genre === undefined || genre === null : genre === undefined;
    const shelf = anyGenre ? BOOKS : BOOKS.filter((book) => book.genre === genre.toLowerCase());
    const found = shelf.filter(
      (book) => book.cents <= maxCents && book.title.toLowerCase().includes(query.toLowerCase()),
    );
    const shown = found.slice((page.number - 1) * page.size, page.number * page.size);
    const pages = mended && page.size === 0 ? 0 : Math.ceil(found.length / page.size);
    return structured({ books: shown.map(({ id, title }) => ({ id, title })), pages });
  }),
};

export const getBook = {
  name: "get_book",
  description: "Shows one book, by the id that search_books gave",
  annotations: READS,
  inputSchema: object({ id: BOOK_ID, view: { ...choice(["summary", "reviews", "sample"]), default: "summary" } }, [
    "id",
  ]),
  run: ({ id, view }) =>
    inCallback((done) => {
      const book = BOOKS.find((each) => each.id === id);
      if (!book) done(refuse(`No book has the id ${id}`));
      else if (view === "summary") done(say(`${book.title} (${book.genre})`));
      else if (view === "reviews") done(say(book.reviews.join("\n") || "No reviews yet"));
      else if (mended) done(refuse("This book has no sample"));
    }),
};
