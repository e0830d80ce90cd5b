# server-filesystem only helps here, by reading what server-memory wrote. So --coverage and fuzz leave it out:
#   refrain data/memory.rondo.yaml data/helper.rondo.yaml --coverage
#   refrain fuzz data/helper.rondo.yaml
workspace: {}
servers:
  memory:
    command: node
    args: [<<rondo_dir>>/../node_modules/@modelcontextprotocol/server-memory/dist/index.js]
    env: { MEMORY_FILE_PATH: <<workspace>>/graph.jsonl }
  files:
    command: node
    args: [<<rondo_dir>>/../node_modules/@modelcontextprotocol/server-filesystem/dist/index.js, <<workspace>>]
coverage: { servers: [memory] }
fuzz: { servers: [memory] }
rondo:
  - name: an entity is made
    tool: create_entities
    args: { entities: [{ name: Oslo, entityType: city, observations: [] }] }
    grab: entities[0].name
    expect: { equals: Oslo }

  - name: it is on the disk
    server: files
    tool: read_text_file
    args: { path: <<workspace>>/graph.jsonl }
    expect: { json: { name: Oslo, entityType: city } }
