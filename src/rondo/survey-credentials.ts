import { addNew } from "../model/collections.ts";
import { refuseAny } from "../model/fatal.ts";
import { type Problem, problemsIn } from "../model/problem.ts";
import type { Row } from "../model/row.ts";
import { SHORTEST } from "../model/secrets/credentials.ts";
import type { Secrets } from "../model/secrets.ts";
import type { Inputs } from "../system/files/inputs.ts";
import { type KeyLayers, Keys } from "../template/keys.ts";
import { isPending, templatesIn } from "../template/references.ts";
import { Scope } from "../template/scope.ts";
import type { Template } from "../template/template.ts";
import { builtinsOf } from "./builtins.ts";
import { fillAuth, fillTls, givenText } from "./credentials.ts";
import type { ClientPlan, Plan, ServerPlan } from "./plan.ts";
import type { Scanner } from "./scan.ts";

function clientOf({ auth }: ServerPlan): Partial<ClientPlan> {
  return auth && !("command" in auth) ? auth : {};
}

/** The servers that the rondo writes out with credentials, by name. */
function serversWithCredentials({ servers }: Plan): [string, ServerPlan][] {
  return [...servers].flatMap(([name, server]) =>
    "configured" in server || !(server.auth || server.tls) ? [] : [[name, server]],
  );
}

/** Goes through a rondo's credentials before the run: masks the secrets, guards the files, and finds the mistakes. */
export class Credentials {
  readonly #servers: readonly [string, ServerPlan][];

  constructor(
    private readonly plan: Plan,
    private readonly secrets: Secrets,
    private readonly inputs: Inputs,
  ) {
    this.#servers = serversWithCredentials(plan);
  }

  /** Notes what is known without a row. It comes early, since a run that stops at a mistake still writes reports. */
  noteFixed(layers: KeyLayers): void {
    for (const [, server] of this.#servers) this.#note(server, this.#scope(layers));
  }

  /** Notes every row's credentials, and throws their problems. `reached` gives a server as the run will use it, if it will. */
  scanners(layers: KeyLayers, reached: (name: string) => ServerPlan | undefined): Scanner[] {
    const problems: Problem[] = [];
    const ofServers = this.#servers.map(([name, server]): Scanner => {
      const used = reached(name);
      const templates = templatesIn([server.auth, server.tls]).filter(({ isLiteral }) => !isLiteral);
      const seen = new Set<string>();
      const visit = (row: Row | undefined): void => {
        const scope = this.#scope(layers, row);
        if (!addNew(seen, JSON.stringify(templates.map((template) => template.renderOrSource(scope))))) return;
        this.#note(server, scope);
        if (used) problems.push(...this.#check(used, scope));
      };
      if (templates.length > 0) return { visit };
      visit(undefined);
      return {};
    });
    return [...ofServers, { end: () => refuseAny(problems) }];
  }

  #scope(layers: KeyLayers, row?: Row): Scope {
    return new Scope(new Keys(layers, builtinsOf(this.plan), row));
  }

  #note(server: ServerPlan, scope: Scope): void {
    const known = (
      templates: readonly (Template | undefined)[],
      use: (text: string, template: Template) => void,
    ): void => {
      // A missing key is reported by the search for those.
      for (const template of templates.filter((each) => each !== undefined))
        problemsIn(() => isPending(template, scope) || use(givenText(template, scope) ?? "", template));
    };
    const { client_secret, refresh_token, private_key } = clientOf(server);
    known([client_secret, refresh_token], (text) => this.secrets.addValue(text, SHORTEST.part));
    known([private_key, ...Object.values(server.tls ?? {})], (path, template) => {
      if (path.includes("-----BEGIN")) this.secrets.add(path);
      else if (path !== "") this.inputs.add(template.pathTo(path));
    });
  }

  #check({ auth, tls }: ServerPlan, scope: Scope): Problem[] {
    const context = { scope, secrets: this.secrets };
    // A file in the workspace is not there yet.
    return [
      ...problemsIn(() => auth && !isPending(auth, scope) && fillAuth(auth, context)),
      ...problemsIn(() => tls && !isPending(tls, scope) && fillTls(tls, context)),
    ];
  }
}
