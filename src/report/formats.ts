import type { CreateReporter } from "./reporter.ts";

/** Each format by its name on the command line. Only those that a run asks for are loaded. */
export const FORMATS: Readonly<Record<string, () => Promise<{ readonly createReporter: CreateReporter }>>> = {
  text: () => import("./text/text.ts"),
  tap: () => import("./tap.ts"),
  junit: () => import("./junit.ts"),
  json: () => import("./json.ts"),
  csv: () => import("./csv.ts"),
  html: () => import("./html.ts"),
  markdown: () => import("./markdown.ts"),
  otlp: () => import("./otlp.ts"),
};
