import type { CaseResult, Suite } from "../../model/result.ts";
import { Spool } from "../../system/streams/spool.ts";
import { jsonLine } from "../json-line.ts";
import { roundedMs } from "../outcome.ts";
import { COLOUR, visible } from "../paint.ts";
import type { Suspect } from "../suspects.ts";
import type { Trait } from "../tallies/traits.ts";
import { artifactLinks } from "./artifact-links.ts";
import { caseMessage, caseText } from "./case-text.ts";
import type { PageCase, PageSuite } from "./data.ts";

/** JSON inside a script element, which `</script>` or `<!--` in a value would break out of. */
export function embedded(value: unknown): string {
  return jsonLine(value).replaceAll("<", "\\u003c");
}

/** Every case as a line of JSON, from which the page's script draws those in view. */
export class CaseData {
  readonly spool = new Spool();
  readonly #suites: Suite[] = [];
  #lastDetails?: string;

  constructor(private readonly folder: string) {}

  add(result: CaseResult, cause: number | undefined, traits: readonly Trait[]): void {
    const { row, rerun } = result;
    const details = caseText(result, COLOUR);
    const data: PageCase = {
      suite: this.#placeOf(result.suite),
      name: visible(result.name),
      status: result.status,
      ms: roundedMs(result.durationMs),
      source: row && visible(row.source),
      values: row?.values.map(visible),
      message: caseMessage(result) || undefined,
      cause,
      traits: traits.length > 0 ? traits.map(({ key }) => key) : undefined,
      details: details === this.#lastDetails ? undefined : details,
      links: artifactLinks(result, this.folder),
      rerun: rerun && visible(rerun),
    };
    this.spool.write(`${this.#lastDetails === undefined ? "" : ",\n"}${embedded(data)}`);
    this.#lastDetails = details;
  }

  suites(suspects: readonly Suspect[]): PageSuite[] {
    const byRondo = Map.groupBy(suspects, ({ rondo }) => rondo);
    return this.#suites.map(({ name, file, columns }) => {
      const groups = (byRondo.get(file) ?? []).flatMap(({ groups }) => groups);
      const blamed = new Set(groups.flatMap(({ values }) => Object.keys(values)));
      return {
        name: visible(name),
        file: visible(file),
        columns: columns.map(visible),
        blamed: [...blamed].map(visible),
      };
    });
  }

  /** A suite's cases come one after another. */
  #placeOf(suite: Suite): number {
    const last = this.#suites.at(-1);
    if (last !== suite && !Bun.deepEquals(last, suite)) this.#suites.push(suite);
    return this.#suites.length - 1;
  }
}
