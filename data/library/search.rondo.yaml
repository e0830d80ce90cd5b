extends: base.yaml
data:
  - { word: sea, books: [{ title: The Sea Wolf }, { title: Twenty Thousand Leagues Under the Sea }] }
  - { word: Emma, books: [{ title: Emma, on_loan: false }] }
  - { word: zebra, books: [] }
case: <<word>>
rondo:
  - name: finds books by a word
    tool: find_books
    args: { word: <<word>> }
    expect: { json: <<books>> }
