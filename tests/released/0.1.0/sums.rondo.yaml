server:
  command: node
  args: [node_modules/@modelcontextprotocol/server-everything/dist/index.js]
data: sums.csv
case: <<a>> + <<b>>
rondo:
  - name: adds the numbers
    when: run == "yes"
    tool: get-sum
    args: { a: <<a>>, b: <<b>> }
    expect:
      is_error: <<fails>>
      contains: <<expected>>
