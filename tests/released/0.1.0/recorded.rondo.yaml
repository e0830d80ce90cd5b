# Recorded by refrain record. Play it with --snapshot.
server:
  command: node
  args: [node_modules/@modelcontextprotocol/server-everything/dist/index.js]
  protocol: legacy
rondo:
  - tool: get-sum
    args:
      a: 1.50
      b: 2
    result:
      - type: text
        text: "The sum of 1.5 and 2 is 3.5."
  - tool: echo
    args:
      message: !literal "<<a>> {{b}}\n# c"
    result:
      - type: text
        text: |-
          Echo: <<a>> {{b}}
          # c
  - tool: get-sum
    args:
      a: x
    expect:
      is_error: true
    result:
      - type: text
        text: |-
          MCP error -32602: Input validation error: Invalid arguments for tool get-sum: Invalid input: expected number, received string at a
          Invalid input: expected number, received undefined at b
  - tool: no-such-tool
    allow_unlisted: true
    expect:
      is_error: true
    result:
      - type: text
        text: "MCP error -32602: Tool no-such-tool not found"
  - prompt: args-prompt
    args:
      city: "007"
    result:
      - type: text
        text: "What's weather in 007?"
  - resource: "demo://nothing"
    expect:
      error_code: -32602
    result:
      - type: text
        text: "MCP error -32602: Resource demo://nothing not found"
