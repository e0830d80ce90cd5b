import { posix } from "node:path";
import { badInput } from "../../base/fatal.ts";
import { looseName, suggest } from "../../base/words.ts";
import { type Archive, isTrue, unescaped } from "./archive.ts";
import { damaged, ODS, otherFormat, XLSB } from "./detect.ts";

export interface Sheet {
  readonly name: string;
  readonly path: string;
  readonly isVisible: boolean;
}

/** Which day a date's number counts from. Only Excel's 1900 counts a 29 February in that year. */
export type Calendar = "1900" | "1900 without leap day" | "1904";

/** What a workbook says of itself. */
export interface Workbook {
  /** The sheets that have cells, in the order of their tabs. */
  readonly sheets: readonly Sheet[];
  readonly stringsPath?: string;
  readonly stylesPath?: string;
  readonly calendar: Calendar;
  /** Whether the workbook's writer has left the formulas for the next program to calculate. */
  readonly awaitsCalculation: boolean;
}

interface Relationship {
  readonly id?: string;
  /** The last word of the relationship's type, which the strict and the transitional format share. */
  readonly kind: string;
  readonly path: string;
}

/** The parts that this one points to. The empty path stands for the archive. */
async function relationshipsOf(archive: Archive, path: string): Promise<Relationship[]> {
  const { dir, base } = posix.parse(path);
  const found: Relationship[] = [];
  await archive.visit(posix.join(dir, "_rels", `${base}.rels`), {
    open(name, attributes) {
      if (name !== "Relationship") return;
      const { Id, Type = "", Target } = attributes();
      found.push({ id: Id, kind: posix.basename(Type), path: posix.resolve("/", dir, unescaped(Target)).slice(1) });
    },
  });
  return found;
}

async function mainPath(archive: Archive): Promise<string> {
  const { file } = archive;
  if (archive.has("content.xml")) throw otherFormat(file, ODS);
  if (!archive.has("_rels/.rels")) throw otherFormat(file, "a ZIP archive with no workbook");
  const main = (await relationshipsOf(archive, "")).find(({ kind }) => kind === "officeDocument");
  if (!main) throw damaged(file, "it names no main part");
  if (main.path.endsWith(".bin")) throw otherFormat(file, XLSB);
  return main.path;
}

export async function readWorkbook(archive: Archive): Promise<Workbook> {
  const path = await mainPath(archive);
  const parts = await relationshipsOf(archive, path);
  const sheets: Sheet[] = [];
  let calendar: Calendar = "1900";
  let awaitsCalculation = false;
  await archive.visit(path, {
    open(element, attributes) {
      const given = attributes();
      if (element === "fileVersion" && given.appName === "Calc") calendar = "1900 without leap day";
      if (element === "workbookPr" && isTrue(given.date1904)) calendar = "1904";
      if (element === "calcPr") awaitsCalculation = isTrue(given.fullCalcOnLoad);
      if (element !== "sheet") return;
      const name = unescaped(given.name);
      const [, id] = Object.entries(given).find(([key]) => key.endsWith(":id")) ?? [];
      const part = parts.find((other) => other.id === id);
      if (!part) throw damaged(archive.file, `the sheet "${name}" has no part`);
      const isVisible = (given.state ?? "visible") === "visible";
      if (part.kind === "worksheet") sheets.push({ name, path: part.path, isVisible });
    },
  });
  const pathOf = (wanted: string): string | undefined => parts.find(({ kind }) => kind === wanted)?.path;
  return { sheets, calendar, awaitsCalculation, stringsPath: pathOf("sharedStrings"), stylesPath: pathOf("styles") };
}

/** The sheet of that name, hidden or not, or else the first visible one. */
export function chooseSheet({ sheets }: Workbook, file: string, wanted: string | undefined): Sheet {
  const sheet =
    wanted === undefined
      ? sheets.find(({ isVisible }) => isVisible)
      : (sheets.find(({ name }) => name === wanted) ??
        sheets.find(({ name }) => looseName(name) === looseName(wanted)));
  if (sheet) return sheet;
  const names = sheets.map(({ name }) => name);
  throw badInput({
    message: `the workbook has no ${wanted === undefined ? "visible sheet of cells" : `sheet "${wanted}"`}`,
    place: { file },
    hint: suggest(wanted ?? "", names, "sheets"),
  });
}
