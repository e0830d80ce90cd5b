import type { Problem } from "../../model/problem.ts";
import { renderProblem } from "../problem-text.ts";

const MOST_SHOWN = 100;

/** A run's warnings, or its notes. It keeps the first ones and counts the others. */
export class Notices {
  private count = 0;
  private readonly texts: string[] = [];

  constructor(private readonly level: "warning" | "note") {}

  add(problem: Problem): void {
    if (this.count++ < MOST_SHOWN) this.texts.push(renderProblem(this.level, problem));
  }

  view(): object | undefined {
    const { level, count, texts } = this;
    const title = level === "warning" ? "Warnings" : "Notes";
    return count > 0
      ? { id: `${level}s`, title, count, word: count === 1 ? level : `${level}s`, texts, leftOut: count - texts.length }
      : undefined;
  }
}
