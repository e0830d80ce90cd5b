# Google's MCP Toolbox on SQLite. It sends a block of JSON for each database row, here in random order.
# It needs sqlite3, and `npm install` in this folder.
#   refrain data/toolbox.rondo.yaml --coverage --snapshot
keys:
  customers:
    - { name: Ada, city: Oslo, owes: 0.1 + 0.2 }
    - { name: Bo, city: Oslo, owes: 12.5 }
    - { name: Cy, city: Oslo, owes: 0 }
    - { name: Di, city: Lima, owes: 100 / 3.0 }
workspace:
  copy: fixtures/shop
  files:
    seed.sql: !handlebars |
      create table customers (name, city, owes real, created_at default (strftime('%H:%M:%f')));
      {{#each customers}}
      insert into customers (name, city, owes) values ('{{name}}', '{{city}}', {{owes}});
      {{/each}}
  setup: [[sqlite3, shop.db, .read seed.sql]]
server:
  command: <<rondo_dir>>/node_modules/.bin/toolbox
  args: [--stdio, --disable-version-check, --config, tools.yaml]
  cwd: <<workspace>>
defaults:
  parse: blocks
  unordered: true
  tolerance: 0.01
  mask: ["**.created_at"]
data:
  - { tool: customers_in, args: { city: Oslo }, rows: [{ name: Ada, owes: 0.3 }, { name: Bo }, { name: Cy }] }
  - { tool: customers_in, args: { city: Lima }, rows: [{ name: Di, owes: 33.33 }] }
  - { tool: customers_in, args: { city: Atlantis }, rows: [] }
  - { tool: debts_over, args: { amount: 10 }, rows: [{ city: Oslo, debt: 12.8 }, { city: Lima, debt: 33.33 }] }
case: <<tool>> <<args>>
rondo:
  - name: finds the rows
    tool: <<tool>>
    args: <<args>>
    expect: { json: <<rows>> }
