server:
  command: node
  args: [node_modules/@modelcontextprotocol/server-everything/dist/index.js]
data: cities.jsonl
case: <<city>>
rondo:
  - name: reports the weather
    tool: get-structured-content
    args: { location: <<city>> }
    mask: [humidity]
  - name: echoes <<item>>
    tool: echo
    loop: [first, second]
    args: { message: <<item>> <<greeting>> }
