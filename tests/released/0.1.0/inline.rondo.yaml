server:
  command: node
  args: [node_modules/@modelcontextprotocol/server-everything/dist/index.js]
rondo:
  - name: adds # one line of text
    tool: get-sum
    args: { a: 1, b: 2 }
    result:
      - type: text
        text: "The sum of 1 and 2 is 3."
  - name: echoes two lines
    tool: echo
    args: { message: "one\ntwo" }
    result:
      - type: text
        text: |-
          Echo: one
          two
  - { name: reports the weather, tool: get-structured-content, args: { location: Chicago }, result: [{type: text, text: '{"conditions":"Light rain / drizzle","humidity":82,"temperature":36}'}] }
  - name: shows an image
    tool: get-tiny-image
    result:
      - type: text
        text: |-
          Here's the image you requested:
          [image image/png, 4033 bytes, sha256 4466be3b7a0e51778f8634f5e984197ec35c748caf4c3b32763f89c577d29614]
          The image above is the MCP logo.
