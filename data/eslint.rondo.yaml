# ESLint's server. It sends a block of JSON for each file, between two blocks of prose.
# It needs `npm install` in this folder.
#   refrain data/eslint.rondo.yaml --coverage --snapshot
isolate: job # linting keeps a processor busy, so each of the --jobs gets its own server
workspace:
  files:
    eslint.config.mjs: |
      export default [{ rules: { eqeqeq: "error", "no-unused-vars": "warn", "no-var": "error" } }];
    clean.js: export const same = (a, b) => a === b;
    loose.js: export const same = (a, b) => a == b;
    stale.js: var unused = 1;
server:
  command: <<rondo_dir>>/node_modules/.bin/mcp
  cwd: <<workspace>>
coverage: { probe: all }
data:
  - { file: loose.js, errors: 1, messages: [{ ruleId: eqeqeq, line: 1 }] }
  - { file: stale.js, errors: 1, messages: [{ ruleId: no-unused-vars }, { ruleId: no-var }] }
case: <<file>>
rondo:
  - name: names the broken rules
    tool: lint-files
    args: { filePaths: [<<workspace>>/<<file>>] }
    parse: embedded
    unordered: [messages]
    expect:
      json: { errorCount: <<errors>>, messages: <<messages>> }
  - name: reports on each file
    tool: lint-files
    args: { filePaths: [<<workspace>>/clean.js, <<workspace>>/<<file>>] }
    parse: blocks
    grab: "#.errorCount"
    expect: { json: [0, <<errors>>] }
