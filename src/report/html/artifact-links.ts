import { basename, isAbsolute, relative, sep } from "node:path";
import { pathToFileURL } from "node:url";
import type { CaseResult } from "../../model/result.ts";
import { visible } from "../paint.ts";
import type { PageCase } from "./data.ts";

/** A link is relative to the page, so that it holds wherever the two are copied together. */
function hrefOf(file: string, folder: string): string {
  const path = relative(folder, file);
  return isAbsolute(path) ? pathToFileURL(path).href : path.toWellFormed().split(sep).map(encodeURIComponent).join("/");
}

/** `folder` is where the page will lie. */
export function artifactLinks({ artifacts }: CaseResult, folder: string): PageCase["links"] {
  return artifacts?.files.map((file) => [visible(basename(file)), hrefOf(file, folder)]);
}
