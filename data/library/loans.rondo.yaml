extends: base.yaml
rondo:
  - name: lends a book
    tool: borrow
    args: { title: Emma }
    expect: { json: { title: Emma, on_loan: true } }
  - name: does not lend it twice
    tool: borrow
    args: { title: Emma }
    expect: { is_error: true, contains: already on loan }
