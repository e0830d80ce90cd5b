# Plain requests and a restart on Google's MCP Toolbox over HTTP, and a cancelled call on server-everything.
# It needs sqlite3, and `npm install` in this folder.
#   refrain data/wire.rondo.yaml
workspace:
  copy: fixtures/shop
  setup: [[sqlite3, shop.db, "create table customers (name, city, owes, created_at)"]]
servers:
  shop:
    command: <<rondo_dir>>/node_modules/.bin/toolbox
    args: [--address, 127.0.0.1, --port, <<port>>, --disable-version-check, --config, tools.yaml]
    cwd: <<workspace>>
    url: http://127.0.0.1:<<port>>/mcp
  everything:
    command: node
    args: [<<rondo_dir>>/../node_modules/@modelcontextprotocol/server-everything/dist/index.js]
    stop_timeout: 100ms # the cancelled operation keeps it running
rondo:
  - name: the front page answers
    http: http://127.0.0.1:<<port>>/
    expect: { http_status: 200, contains: Hello }

  - name: half a message is refused
    http: http://127.0.0.1:<<port>>/mcp
    headers: { Content-Type: application/json }
    body: '{"jsonrpc":'
    expect: { error_code: -32700 }

  - name: an unknown method is refused and logged
    http: http://127.0.0.1:<<port>>/mcp
    json: { jsonrpc: "2.0", id: 1, method: tools/juggle }
    expect: { error_code: -32601, stderr: /POST .* 404/ }

  - name: a customer outlives a restart
    block:
      - run: [sqlite3, shop.db]
        stdin: insert into customers (name, city) values ('Ada', 'Oslo');
        expect: { changes: [shop.db] }
      - start: true
      - { tool: customers_in, args: { city: Oslo }, expect: { json: { name: Ada }, changes: [] } }

  - name: a cancelled call holds no other up
    together:
      - { server: everything, tool: trigger-long-running-operation, args: { duration: 30 }, cancel_after: 100ms }
      - { server: everything, tool: echo, args: { message: still here }, expect: { contains: still here } }
