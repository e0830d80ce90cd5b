import { closeSync, openSync, readSync, statSync } from "node:fs";

/** Enough for the header of a wide table's CSV report. */
const LOOKED_AT = 65_536;

/** How the reports, the manifest and the lock file begin. */
const OPENINGS: readonly RegExp[] = [
  /^TAP version 13\n# refrain start /,
  /^<\?xml .*\n<testsuites name="refrain" /,
  /^\{\n {2}"ok": \w+,\n {2}"exit_code": /,
  /^.*row_number,(?:result_)*source,(?:result_)*expected,(?:result_)*actual,(?:result_)*diff(?:,\w+)*\n/,
  /^<!doctype html>\n<html lang="en"><head><meta charset="utf-8">\n<meta http-equiv="Content-Security-Policy" /,
  /^## (?:[✅❌] )?Refrain: /,
  /^\{"resourceSpans":\[\{"resource":\{"attributes":\[\{"key":"service.name","value":\{"stringValue":"refrain"/,
  /^# refrain fuzz writes this file anew|^\{"tool":".*","kind":"/,
  /^\{\n {2}"total_tools": /,
  /^\{\n {2}"servers": \{\n.*"inputSchema"/s,
  /^\{\n {2}"prompts": \{\n.*\n {2}"resourceTemplates": \{\n/s,
];

/** A text report ends with its summary, or is one error. */
const TEXT_REPORT = /(?:^|\n)(?:PASS|FAIL|STOPPED) {2}[\d,]+ passed.* in \S+\n+$|^error: /;

/** Whether replacing this file would lose nothing: it is absent, empty, a device, or an earlier output of Refrain's. */
export function isReplaceable(path: string): boolean {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile() || stats.size === 0) return true;
  const start = textAt(path, 0);
  return (
    OPENINGS.some((opening) => opening.test(start)) ||
    TEXT_REPORT.test(textAt(path, Math.max(0, stats.size - LOOKED_AT)))
  );
}

function textAt(path: string, position: number): string {
  const bytes = Buffer.alloc(LOOKED_AT);
  const file = openSync(path, "r");
  try {
    return bytes.toString("utf8", 0, readSync(file, bytes, 0, LOOKED_AT, position));
  } finally {
    closeSync(file);
  }
}
