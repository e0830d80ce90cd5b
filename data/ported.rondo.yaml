# What the maintainers of server-filesystem test in TypeScript, said as named blocks. Each begins with fresh files.
#   refrain data/ported.rondo.yaml
#   refrain data/ported.rondo.yaml --grep link
isolate: files
workspace:
  files:
    open/soup.txt: "leek\npotato\nsalt\n"
    open/shelf/rye.txt: flour
    open/shelf/rye.txt.bak: old flour
    open/shelf/box/rye.txt: more flour
    open-not/diary.txt: private # The server is not given this folder, whose name only begins alike.
  setup:
    - [ln, -s, soup.txt, open/today.txt]
    - [ln, -s, ../open-not, open/door]
servers:
  files:
    command: node
    args:
      - &program <<rondo_dir>>/../node_modules/@modelcontextprotocol/server-filesystem/dist/index.js
      - <<workspace>>/open
  half-right: { command: node, args: [*program, gone, open/soup.txt, open], cwd: <<workspace>> }
  all-wrong: { command: node, args: [*program, gone, lost], cwd: <<workspace>> }
coverage: { servers: [files] } # The other two only test the start.
fuzz: { servers: [files] }
rondo:
  - name: structured content repeats the text
    block:
      - request: tools/call
        params: { name: read_text_file, arguments: { path: shelf/rye.txt } }
        expect: { json: { content: [{ type: text, text: flour }], structuredContent: { content: flour } } }

  - name: a read takes the head or the tail, but not both
    block:
      - { tool: read_text_file, args: { path: soup.txt, head: 2 }, expect: { equals: "leek\npotato" } }
      - { tool: read_text_file, args: { path: soup.txt, head: 1, tail: 1 }, expect: { is_error: true, contains: both } }

  - name: one missing file does not spoil a read of several
    block:
      - tool: read_multiple_files
        args: { paths: [stew.txt, soup.txt] }
        expect: { contains: ["stew.txt: Error - ENOENT", potato] }

  - name: a shorter text replaces all of a file
    block:
      - { tool: write_file, args: { path: soup.txt, content: water }, expect: { changes: [open/soup.txt] } }
      - { file: open/soup.txt, expect: { equals: water } }

  - name: a write makes no folder
    block:
      - tool: write_file
        args: { path: cellar/jam.txt, content: plum }
        expect: { is_error: true, contains: ENOENT, changes: [] }

  - name: each edit sees the one before it
    block:
      - tool: edit_file
        args: { path: soup.txt, edits: [{ oldText: leek, newText: onion }, { oldText: onion, newText: garlic }] }
        expect: { contains: [-leek, +garlic], changes: [open/soup.txt] }
      - { file: open/soup.txt, expect: { equals: "garlic\npotato\nsalt" } }

  - name: a dry run only shows the edit
    block:
      - tool: edit_file
        args: { path: soup.txt, edits: [{ oldText: salt, newText: pepper }], dryRun: true }
        expect: { contains: +pepper, changes: [] }

  - name: an edit that finds nothing changes nothing
    block:
      - tool: edit_file
        args: { path: soup.txt, edits: [{ oldText: saffron, newText: salt }] }
        expect: { is_error: true, contains: saffron, changes: [] }

  - name: an edit takes dollar signs as they are
    block:
      - { tool: edit_file, args: { path: soup.txt, edits: [{ oldText: salt, newText: $& costs $$2 }] } }
      - { file: open/soup.txt, expect: { contains: $& costs $$2 } }

  - name: an edit keeps a file's mode
    block:
      - run: [chmod, 600, open/soup.txt]
      - { tool: edit_file, args: { path: soup.txt, edits: [{ oldText: salt, newText: dill }] } }
      - { run: [ls, -l, open/soup.txt], expect: { contains: -rw------- } }

  - name: a moved folder takes its files along
    block:
      - tool: move_file
        args: { source: shelf/box, destination: crate }
        expect: { changes: [open/shelf/box/rye.txt, open/crate/rye.txt] }
      - { file: open/crate/rye.txt, expect: { equals: more flour } }
      - { file: open/shelf/box/rye.txt, expect: { is_error: true } }

  - name: a move overwrites nothing
    block:
      - tool: move_file
        args: { source: soup.txt, destination: shelf/rye.txt }
        expect: { is_error: true, contains: already exists, changes: [] }

  - name: folders are made with their parents
    block:
      - { tool: create_directory, args: { path: cellar/north/top }, expect: { changes: [open/cellar/north/top] } }
      - { tool: create_directory, args: { path: cellar/north/top }, expect: { changes: [] } }

  - name: a tree leaves out a name at every depth, and no longer name
    block:
      - tool: directory_tree
        args: { path: shelf, excludePatterns: [rye.txt] }
        unordered: true
        expect: { json: [{ name: box, type: directory, children: [] }, { name: rye.txt.bak, type: file }] }

  - name: a search goes deep only with two stars
    block:
      - {
          tool: search_files,
          args: { path: shelf, pattern: "*.txt" },
          expect: { equals: <<workspace>>/open/shelf/rye.txt },
        }
      - { tool: search_files, args: { path: shelf, pattern: "**/*.txt" }, expect: { contains: box/rye.txt } }

  - name: a folder whose name begins alike is outside
    block:
      - tool: read_text_file
        args: { path: <<workspace>>/open-not/diary.txt }
        expect: { is_error: true, contains: Access denied, not_contains: private }

  - name: a write through a link reaches its target
    block:
      - { tool: write_file, args: { path: today.txt, content: stew }, expect: { changes: [open/soup.txt] } }
      - { run: [readlink, open/today.txt], expect: { equals: soup.txt } }

  - name: a link that leads out lets nothing through
    block:
      - together:
          - {
              tool: read_text_file,
              args: { path: door/diary.txt },
              expect: &denied { is_error: true, contains: Access denied },
            }
          - { tool: create_directory, args: { path: door/a/b }, expect: *denied }
        expect: { changes: [] }

  - name: a start with no folder left fails
    block:
      - { start: true, server: all-wrong, expect: { error_code: 1, contains: None of the specified directories } }

  - name: a start passes over what is no folder
    block:
      - start: true
        server: half-right
        expect: { stderr: [/Cannot access .*gone/, soup.txt is not a directory, running on stdio] }
      - tool: list_allowed_directories
        server: half-right
        expect: { equals: "Allowed directories:\n<<workspace>>/open" }
