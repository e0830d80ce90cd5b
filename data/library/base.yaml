# What the rondos of this folder share: a library's web API as a service, and an MCP server in front of it.
#   refrain data/library --reuse-server --coverage
strict: true
services:
  api:
    command: node
    args: [<<rondo_dir>>/../fixtures/library/api.mjs, <<services.api.port>>]
    ready: { port: <<services.api.port>> }
server:
  command: node
  args: [<<rondo_dir>>/../fixtures/library/server.mjs]
  env: { LIBRARY_URL: "http://127.0.0.1:<<services.api.port>>" }
# Each rondo starts with every book on its shelf, also on a server that another has used.
before:
  - { tool: return_all, expect: { json: { on_loan: 0 } } }
