import { QueryError } from "../../src/language/query/error.ts";

/** The QueryError that `compile` must throw. */
export function refusal(compile) {
  try {
    compile();
  } catch (error) {
    if (error instanceof QueryError) return error;
    throw error;
  }
  throw new Error("the source was accepted");
}
