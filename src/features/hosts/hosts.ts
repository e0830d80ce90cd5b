import type { Feature } from "../feature.ts";

/** Under a rondo's `hosts`, warns of what those would refuse. */
export const hosts: Feature = {
  hooks: () => ({
    async aroundSuite(suite, play) {
      const { rondo } = suite.selection;
      if (!rondo.plan.hosts) return play(suite);
      const { hostWarnings } = await import("./warnings.ts");
      return play({ ...suite, hooks: [...suite.hooks, hostWarnings(rondo)] });
    },
  }),
};
