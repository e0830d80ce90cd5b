import type { CaseCounts, Status } from "../../base/result.ts";
import { grouped } from "../../base/words.ts";
import { visible } from "../printable.ts";

/** What scripts/page-assets.ts makes of the folders `browser` and `assets`. */
interface PageAssets {
  readonly script: string;
  readonly style: string;
  readonly templates: Readonly<Record<"page" | "failure", TemplateSpecification>>;
}

const { script, style, templates } = require("../../../dist/page-assets.js") as PageAssets;

const handlebars = (require("handlebars/dist/cjs/handlebars.runtime") as typeof import("handlebars")).create();
handlebars.registerHelper({ visible, grouped });

/** Marks where spooled text goes. No text of a run holds it, since `visible` spells it out. */
const SLOT = "\0";

export const renderFailure: (view: object) => string = handlebars.template(templates.failure);

/** The page in three pieces. The plain failures go after the first, and the cases' data after the second. */
export function renderPage(view: object): string[] {
  const hash = (text: string): string => Bun.CryptoHasher.hash("sha256", text, "base64");
  const assets = { style, script, styleHash: hash(style), scriptHash: hash(script) };
  return handlebars
    .template(templates.page)({ ...view, ...assets, slot: SLOT })
    .split(SLOT);
}

/** Each status that some case has, with its count. */
export function figuresOf(counts: CaseCounts): { status: Status; count: number }[] {
  return Object.entries(counts).flatMap(([status, count]) => (count > 0 ? { status: status as Status, count } : []));
}

/** Marks are text, so that they show without colour, and where a host blocks the page's styles. */
export const MARKS: Readonly<Record<Status, string>> = { passed: "✓", failed: "✕", errored: "!", skipped: "–" };
