import { expect, test } from "bun:test";
import { StrictWarnings } from "../../src/features/strict/strict.ts";

test("a strict rondo's warning fails it, however many the rondos before it have earned", () => {
  const [lenient, strict] = [{ plan: { file: "a", strict: false } }, { plan: { file: "b", strict: true } }];
  const warnings = new StrictWarnings(() => {});
  const { notify } = warnings.watching({});
  for (let index = 0; index < 5000; index++) notify("warning", { message: `unused ${index}` }, "a");
  notify("warning", { message: "unused" }, "b");
  warnings.learn([lenient, strict]);
  expect(warnings.takeFailures(strict)).toEqual([{ message: "unused" }]);
});
