import { inCallback, say, structured } from "../answers.ts";
import { mended } from "../mended.ts";
import { choice, integer, list, object, READS, record, string } from "../schemas.ts";

const week = (weekday, saturday) => [...Array(5).fill({ hours: weekday }), { hours: saturday }, { hours: "closed" }];
const BRANCHES = {
  harbour: { copies: 4, days: week("9-18", "10-16") },
  market: { copies: 0, days: week("8-17", "8-13") },
  station: { copies: 1, days: week("7-21", "9-21") },
};
const BRANCH = choice(Object.keys(BRANCHES));

export const checkStock = {
  name: "check_stock",
  description: "Asks branches how many copies of a title they hold",
  annotations: READS,
  inputSchema: record({ title: string(1, 80), branches: list(BRANCH, 1, 5) }),
  outputSchema: record({ copies: { type: "object", additionalProperties: { type: "integer" } } }),
  run: ({ branches }) =>
    new Promise((resolve) => {
      const copies = {};
      const awaited = mended ? new Set(branches).size : branches.length;
      for (const branch of branches)
        setImmediate(() => {
          copies[branch] = BRANCHES[branch].copies;
          if (Object.keys(copies).length === awaited) resolve(structured({ copies }));
        });
    }),
};

const VISIT = {
  branch: BRANCH,
  day: {
    description: "A date, or a number of days from this week's Monday",
    oneOf: [{ type: "string", format: "date" }, integer(-6, 13)],
  },
};

export const openingHours = {
  name: "opening_hours",
  description: "Says when a branch is open",
  annotations: READS,
  inputSchema: object(VISIT, ["branch", "day"]),
  checkedAs: object(VISIT, ["day"]),
  async run({ branch, day }) {
    const days = await inCallback((done) => done(BRANCHES[branch].days));
    const fromMonday = typeof day === "string" ? new Date(day).getUTCDay() + 6 : day;
    return say(days[(mended ? fromMonday + 7 : fromMonday) % 7].hours);
  },
};
