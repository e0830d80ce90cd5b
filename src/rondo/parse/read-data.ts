import type { JsonObject } from "../../model/json.ts";
import { delimiterOf } from "../../table/csv/cells.ts";
import { decoderFor } from "../../table/source.ts";
import { jsonOf, mistake, placeOf } from "../../yaml/node.ts";
import { described, either, filledText, listOf, mapOf, mapped, type Reader, record, text } from "../../yaml/readers.ts";
import { jsonValue } from "../../yaml/template-readers.ts";
import type { DataFile, DataPlan } from "../plan.ts";

// Read as a value first, which refuses a cell that a comment has emptied.
const row = mapped(mapOf(jsonValue), (_, node) => ({ place: placeOf(node), values: jsonOf(node) as JsonObject }));

const rows = mapped(listOf(row), (items, node) => {
  if (items.length === 0) throw mistake(node, "data has no rows");
  return { rows: items };
});

/** Text that `check` throws for if it is wrong, so that the mistake is shown where it was written. */
function checked(reader: Reader<string>, check: (value: string, key: string) => unknown): Reader<string> {
  return mapped(reader, (value, _, key) => {
    check(value, key);
    return value;
  });
}

const fields = record(
  "data",
  {
    file: described("The table's path, from the rondo's folder.", filledText),
    sheet: described("A workbook's sheet; the first visible one unless given. --sheet replaces it.", filledText),
    encoding: described("A text table's encoding, such as windows-1252.", checked(filledText, decoderFor)),
    delimiter: described("What separates the cells of a CSV table.", checked(text, delimiterOf)),
  },
  { misplaced: (key) => (key === "rows" ? "list the rows directly under data" : undefined) },
);

const fileWithSettings: Reader<DataFile> = mapped(
  { ...fields, schema: { ...fields.schema, required: ["file"] } },
  ({ values: { file, ...settings }, node }) => {
    if (file === undefined) throw mistake(node, "data names no file", "add file: and the table's path");
    return { ...settings, file, place: placeOf(node) };
  },
);

const path = mapped(filledText, (file, node) => ({ file, place: placeOf(node) }));

export const data: Reader<DataPlan> = either("list", rows, either("map", fileWithSettings, path));
