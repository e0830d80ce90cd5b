// The three kinds of file that cells go into: a table, a rondo with its rows, and a golden file.

import { accessSync, constants, existsSync, readFileSync } from "node:fs";
import { isScalar, type Scalar, visit, type YAMLMap } from "yaml";
import { badInput } from "../../base/fatal.ts";
import { type Json, textOf } from "../../base/json.ts";
import type { Problem } from "../../base/problem.ts";
import { keyInFile } from "../../base/row.ts";
import { cannotWrite } from "../../base/system/errno.ts";
import { writeAtomically } from "../../base/system/files/atomic-file.ts";
import { withFileLock } from "../../base/system/files/file-lock.ts";
import {
  beforeLineBreak,
  behindPairs,
  type Edit,
  editedYaml,
  endOf,
  indentAt,
  rewriteSource,
} from "../../language/yaml/edit.ts";
import { escapeUnprintable } from "../../language/yaml/scalars.ts";
import type { Source } from "../../language/yaml/source.ts";
import { parseYaml } from "../../language/yaml/tree.ts";
import { keyNode, looksTemplated, valueNode, yamlText } from "../../rondo/write.ts";
import { tableChanged } from "../../table/source.ts";
import { hasOuterSpaces, type TextLayout } from "../../table/table.ts";
import { type NewCells, type NewRows, TableWriter } from "../../table/write.ts";

export interface Destination {
  readonly file: string;
  readonly isGolden?: boolean;
  /** Why it cannot hold the value. */
  objection?(value: Json, isStrict: boolean): Problem | undefined;
  /** Writes all of the cells or none. */
  write(rows: NewRows): Promise<void>;
}

/** A new file would take the place of one that is read-only, and so get round its mode. */
export function checkWritable(file: string): void {
  try {
    if (existsSync(file)) accessSync(file, constants.W_OK);
  } catch (error) {
    throw cannotWrite(file, error);
  }
}

const OUTER_SPACES: Problem = {
  message: "it has outer spaces, and the warning about such a cell fails a strict run",
  hint: "use contains, or a golden file",
};

export function tableDestination(table: TextLayout): Destination {
  const writer = new TableWriter(table);
  return {
    file: table.text.file,
    objection: (value, isStrict) =>
      writer.objection(value) ??
      (isStrict && typeof value === "string" && hasOuterSpaces(value) ? OUTER_SPACES : undefined),
    write: (rows) => writer.write(rows),
  };
}

function cellEdits(text: string, row: YAMLMap.Parsed, cells: NewCells): Edit[] {
  const isJson = row.flow && (row.items[0]?.key as Scalar | undefined)?.type === "QUOTE_DOUBLE";
  const spelled = (value: Json, node = valueNode(value)): string =>
    isJson && !looksTemplated(textOf(value)) ? escapeUnprintable(JSON.stringify(value)) : yamlText(node).trimEnd();
  let comma = row.items.length > 0 ? ", " : "";
  return [...cells].map(([name, value]) => {
    const pair = row.items.find(({ key }) => isScalar(key) && key.source === name);
    if (!pair) {
      const at = row.items.length > 0 ? behindPairs(text, row) : row.range[0] + 1;
      const lead = row.flow ? comma : `\n${indentAt(text, row.range[0])}`;
      comma = ", ";
      return { start: at, end: at, text: `${lead}${spelled(name, keyNode(name))}: ${spelled(value)}` };
    }
    const [start, end] = [pair.key.range[1], beforeLineBreak(text, endOf(pair))];
    // The old value's tag goes with it, and so do the lines of a block.
    const colon = /^ *: +(?=\S)/.exec(text.slice(start, end))?.[0] ?? ": ";
    return { start, end, text: colon + spelled(value) };
  });
}

export function rondoDestination(source: Source): Destination {
  const { file } = source;
  return {
    file,
    async write(rows) {
      const byOffset = new Map<number, NewCells>();
      const edits: Edit[] = [];
      visit(parseYaml(source), {
        Map(_, node) {
          const row = node as YAMLMap.Parsed;
          const cells = rows.get(keyInFile(source.place(row.range[0])));
          if (!cells) return;
          byOffset.set(row.range[0], cells);
          edits.push(...cellEdits(source.text, row, cells));
        },
      });
      const text = editedYaml(source, edits, (offset) => Object.fromEntries(byOffset.get(offset) ?? []));
      if (text === undefined || byOffset.size < rows.size) {
        const hint = "write out the rows that share values through anchors, or move the rows to a table";
        throw badInput({ message: `the cells cannot be written into ${file} without changing more`, hint });
      }
      if (!(await withFileLock(file, () => rewriteSource(source, text)))) throw tableChanged(file);
    },
  };
}

export function goldenDestination(file: string): Destination {
  const digest = (): unknown => existsSync(file) && Bun.hash(readFileSync(file));
  const before = digest();
  return {
    file,
    isGolden: true,
    async write(rows) {
      const [value] = [...rows.values()].flatMap((cells) => [...cells.values()]);
      checkWritable(file);
      if (digest() !== before) throw badInput({ message: `${file} was changed during the run, so it was not written` });
      writeAtomically(file, textOf(value as Json));
    },
  };
}
