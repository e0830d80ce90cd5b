const MIB = 2 ** 20;

export const LIMITS = {
  rondoBytes: 64 * MIB,
  rondoDepth: 64,
  motifDepth: 20,
  baseDepth: 20,
  motifSteps: 1_000_000,
  /** Of a file that `| file` reads. */
  fileBytes: 64 * MIB,
  rowBytes: 16 * MIB,
  jsonArrayBytes: 256 * MIB,
  workbookBytes: 128 * MIB,
  /** Of one sheet, unpacked. */
  sheetBytes: 1024 * MIB,
  sheetMerges: 500_000,
  /** Of a part of a workbook that is held in memory, such as the texts that its cells share. */
  workbookTextBytes: 256 * MIB,
  matrixRows: 100_000_000,
  /** A scenario is held in memory, with its results. */
  scenarioRows: 10_000,
  /** Of `--pairwise`: the rows that its largest axes need, and the pairs or longer tuples to cover. */
  coveringRows: 2_000_000,
  coveredTuples: 30_000_000,
  /** The rows that the axes in one condition of `--where` may cross to, under `--pairwise`. */
  constrainedRows: 5_000_000,
  messageBytes: 256 * MIB,
  /** Of a row or a message. Far below the depth at which code that walks a value would run out of stack. */
  jsonDepth: 1000,
  /** Of one evaluation. A signal waits for it, so it is short. */
  expressionMs: 5000,
  /** Of the pairing of unordered items in one comparison, and of one search for noise. A signal waits for these too. */
  searchMs: 5000,
  /** Of a text, list or map that an expression makes. */
  expressionValueBytes: 256 * MIB,
  /** Of the `each` blocks of one Handlebars template. */
  templateTurns: 2_000_000,
  listPages: 10_000,
  /** For one step that reads them. */
  notifications: 100_000,
  /** Of a request to a fake API, and of an answer that is recorded. */
  apiBodyBytes: 64 * MIB,
  /** The requests of one step to the fake APIs, and their bodies together. */
  stepRequests: 10_000,
  stepRequestBytes: 256 * MIB,
  recordingBytes: 256 * MIB,
  /** Of each file of an OpenAPI description. */
  descriptionBytes: 128 * MIB,
  /** Of one server's or service's log under `--artifacts`. */
  logBytes: 32 * MIB,
  reportedValueLength: 16_000,
} as const;

export function formatBytes(bytes: number): string {
  return `${bytes / MIB} MiB`;
}
