import { expect, test } from "bun:test";
import { StrictWarnings } from "../../src/engine/strict.ts";

test("a strict rondo's warning fails it, however many the rondos before it have earned", () => {
  const [lenient, strict] = [{ plan: { file: "a", strict: false } }, { plan: { file: "b", strict: true } }];
  const warnings = new StrictWarnings(() => {}, false);
  for (let index = 0; index < 5000; index++) warnings.notifyFor("a")("warning", { message: `unused ${index}` });
  warnings.notifyFor("b")("warning", { message: "unused" });
  warnings.learn([lenient, strict]);
  expect(warnings.takeFailures(strict)).toEqual([{ message: "unused" }]);
});
