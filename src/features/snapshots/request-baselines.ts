import type { Problem } from "../../base/problem.ts";
import type { Row } from "../../base/row.ts";
import { REQUESTS } from "../../language/template/formula.ts";
import { sameOutput } from "./drift.ts";
import { requestDrift } from "./requests.ts";
import type { BaselineAddress, Store } from "./store.ts";

/** Where a call sent no request, nothing is stored. */
const NO_REQUESTS = "[]";

/** Holds a call's requests to the baseline beside its output's or, under an `update`, collects a new one. */
export function requestProblem(
  store: Store,
  ofOutput: BaselineAddress,
  sent: string = NO_REQUESTS,
  update?: { readonly isNew: boolean; readonly row?: Row },
): Problem | undefined {
  const address = { case: ofOutput.case, step: `${ofOutput.step} > ${REQUESTS}` };
  const baseline = store.get(address) ?? NO_REQUESTS;
  const matches = sameOutput(baseline, sent, {});
  const writes = update && !store.use(address);
  if (writes && !matches) store.set(address, sent, update.isNew ? "added" : "changed", update.row);
  if (matches || writes) return undefined;
  const message = update ? "the same call sent different requests" : "the requests differ from their baseline";
  const hint = `${update ? "" : "if the change is intended, run with --update; "}list what changes on every call under the API's ignore`;
  return { message, diff: requestDrift(baseline, sent), hint };
}
