/** Each place that reads this holds one bug, with its fix beside it. */
export const mended = process.argv.includes("--mended");
