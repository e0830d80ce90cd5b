// Finds the page that explains a key, a flag or a command, from the way in which the pages speak of it.

import { quotePattern } from "../../base/words.ts";
import { cellsOf, contents, FENCED, LINK, linkedPath, type Page } from "./pages.ts";

/** What each way of naming a term counts for. Each counts once for a page, so that length wins nothing. */
const WEIGHTS = {
  /** The page is named after it. */
  title: 12,
  heading: 8,
  /** A row of another page's table starts with it, and links here. */
  referral: 6,
  /** A row of a table starts with it, and links to no other page that names it. */
  row: 6,
  /** A sentence starts with it. */
  subject: 4,
  /** The text before the page's first section names it. */
  opening: 3,
  example: 2,
  mention: 1,
};

type Sign = keyof typeof WEIGHTS;

/** In the README's order, so that the more basic page wins a tie. A page about the source has words of its own. */
const SEARCHED = contents().flatMap(({ page }) =>
  page.path.startsWith("docs/") && !page.text.includes("`src/") ? page : [],
);

/** Stands for an example that uses the term. */
const USE = "\0";

export interface Explanation {
  readonly page: Page;
  /** The heading under which the page says most, unless that is its top. */
  readonly heading?: string;
}

interface Evidence extends Explanation {
  readonly sign: Sign;
}

function patternsOf(term: string): Record<"code" | "subject" | "title" | "use", RegExp> {
  const [quoted, isFlag] = [quotePattern(term), term.startsWith("-")];
  // A flag may follow its command and a key its parents, and either may have a value.
  const code = `\`(?:refrain )?${isFlag ? "(?:\\w+ )?" : "(?:[\\w.]+\\.)?"}${quoted}(?:[ :=[][^\`]*)?\``;
  const words = quotePattern(term.replace(/^--/, "").replace(/[_-]/g, " "));
  return {
    code: new RegExp(code),
    subject: new RegExp(`(?:^|\\n\\n|\\n- |\\.\\s)(?:- |With |Under )?\\[?${code}`),
    title: new RegExp(`^(?:The )?${words}s?(?:$|,| and )| and ${words}s?$|^The ${words} `, "i"),
    use: new RegExp(isFlag ? ` ${quoted}(?![\\w-])` : `(?:^|\\s)${quoted}:`),
  };
}

function evidenceOf(term: string): Evidence[] {
  const { code, subject, title, use } = patternsOf(term);
  const naming = SEARCHED.filter(({ text }) => code.test(text) || text.match(FENCED)?.some((block) => use.test(block)));
  return naming.flatMap((page) => {
    const [, ...sections] = page.text.replace(FENCED, (block) => (use.test(block) ? USE : "")).split(/^#+ /m);
    return sections.flatMap((section, at): Evidence[] => {
      const [heading = "", ...lines] = section.split("\n");
      const rows = lines.filter((line) => code.test(cellsOf(line)[0] ?? ""));
      const prose = lines
        .filter((line) => cellsOf(line).length === 0)
        .join("\n")
        .trim();
      const linked = [...rows.join().matchAll(LINK)].map(([, , target = ""]) => linkedPath(page, target));
      const referred = naming.filter((other) => other !== page && linked.includes(other.path) && code.test(other.text));
      const [isTop, mention, example] = [at === 0, code.test(section), prose.includes(USE)];
      const isHeaded = code.test(heading) || title.test(heading);
      const signs: Partial<Record<Sign, boolean>> = {
        title: isTop && (isHeaded || title.test(page.topic)),
        heading: !isTop && isHeaded && (mention || example),
        row: rows.length > 0 && referred.length === 0,
        subject: subject.test(prose),
        opening: isTop && code.test(prose),
        example,
        mention,
      };
      const shown = (Object.keys(signs) as Sign[]).filter((sign) => signs[sign]);
      return [
        ...shown.map((sign) => ({ page, heading: isTop ? undefined : heading, sign })),
        ...referred.map((other): Evidence => ({ page: other, sign: "referral" })),
      ];
    });
  });
}

function weightOn(page: Page, evidence: readonly Evidence[]): number {
  const signs = new Set(evidence.flatMap((each) => (each.page === page ? each.sign : [])));
  return [...signs].reduce((sum, sign) => sum + WEIGHTS[sign], 0);
}

function bestHeading(page: Page, evidence: readonly Evidence[]): string | undefined {
  const own = evidence.filter((each) => each.page === page && each.sign !== "referral");
  const sections = [...Map.groupBy(own, ({ heading }) => heading).values()];
  return sections.sort((a, b) => weightOn(page, b) - weightOn(page, a))[0]?.[0]?.heading;
}

/** The pages that name a term, the best first. In a path such as `retry.until`, the outer keys choose among them. */
export function explanationsOf(path: string): Explanation[] {
  const [own = [], ...outer] = path.split(".").reverse().map(evidenceOf);
  const weight = (page: Page): number =>
    weightOn(page, own) * outer.reduce((sum, evidence) => sum + weightOn(page, evidence), 1);
  return SEARCHED.filter((page) => weight(page) > 0)
    .sort((a, b) => weight(b) - weight(a))
    .map((page) => ({ page, heading: bestHeading(page, own) }));
}
