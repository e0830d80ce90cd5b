# All of a server besides its plain tools. With strict, any breach of the protocol fails too.
server:
  command: node
  args: [<<rondo_dir>>/../node_modules/@modelcontextprotocol/server-everything/dist/index.js]
  roots: [{ uri: fixtures/notes, name: Notes }]
  log_level: debug
  stop_timeout: 100ms # its timers keep it running after its input is closed
strict: true
keys: { document: demo://resource/static/document/features.md }
rondo:
  - name: a prompt takes arguments
    prompt: args-prompt
    args: { city: Oslo }
    expect: { equals: What's weather in Oslo? }

  - name: an argument is completed
    request: completion/complete
    params:
      ref: { type: ref/prompt, name: completable-prompt }
      argument: { name: department, value: Eng }
    expect: { json: { completion: { values: [Engineering] } } }

  - name: a call may leave its arguments out
    request: tools/call
    params: { name: get-tiny-image }
    expect: { contains: image/png }

  - name: a listed resource is read
    resource: <<document>>
    expect: { contains: Features }

  - name: a resource is read through its template
    resource: demo://resource/dynamic/text/7
    expect: { contains: Resource 7 }

  - name: a long call reports its progress
    tool: trigger-long-running-operation
    args: { duration: 0.03, steps: 3 }
    expect:
      notifications:
        - { method: notifications/progress, params: { progress: 1 } }
        - { method: notifications/progress, params: { progress: 3, total: 3 } }

  - name: the server logs
    tool: toggle-simulated-logging
    expect:
      notifications: [{ method: notifications/message }]

  - name: subscribe
    subscribe: <<document>>

  - name: a subscriber hears of updates
    tool: toggle-subscriber-updates
    expect:
      notifications: [{ method: notifications/resources/updated, params: { uri: <<document>> } }]

  - name: a tool asks the host's model
    tool: trigger-sampling-request
    args: { prompt: Name a bird }
    answers: [{ sample: a wren }]
    expect: { contains: a wren }

  - name: a tool reads the roots
    tool: get-roots-list
    expect: { contains: [Notes, data/fixtures/notes] }
