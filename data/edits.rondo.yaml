# Rows that each change the same file, on one server-filesystem that starts once:
#   refrain data/edits.rondo.yaml
isolate: files
workspace:
  files:
    plan.txt: draft
    note.txt: <<note>> # written anew for each row
server:
  command: node
  args: [<<rondo_dir>>/../node_modules/@modelcontextprotocol/server-filesystem/dist/index.js, <<workspace>>]
data:
  - { word: final, note: plain }
  - { word: two words, note: a space }
  - { word: färdig, note: beyond ASCII }
  - { word: "a\\b", note: a backslash }
  - { word: '"quoted"', note: quotes }
case: <<note>>
rondo:
  - name: finds the draft, which the last row has replaced
    tool: edit_file
    args:
      path: <<workspace>>/plan.txt
      edits: [{ oldText: draft, newText: <<word>> }]
    expect: { contains: +<<word>> }

  - name: moves the note to a name that is free again
    tool: move_file
    args: { source: <<workspace>>/note.txt, destination: <<workspace>>/done.txt }

  - tool: read_text_file
    args: { path: <<workspace>>/done.txt }
    expect: { equals: <<note>> }
