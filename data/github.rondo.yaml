# A server for GitHub, whose API has a fixed address. github.har answers a read before and after a write.
# It needs `npm install` in this folder.
#   refrain data/github.rondo.yaml
# The recording comes from a small imitation of that API. To make it anew:
#   refrain data/github.rondo.yaml --record-apis -e upstream=http://127.0.0.1:8080
keys: { upstream: https://api.github.com }
apis:
  github:
    origin: https://api.github.com
    upstream: <<upstream>>
    recording: github.har
server:
  command: <<rondo_dir>>/node_modules/.bin/mcp-server-github
  env: { GITHUB_PERSONAL_ACCESS_TOKEN: not-a-real-token }
rondo:
  - name: the issue is open
    tool: get_issue
    args: &issue { owner: shop, repo: web, issue_number: 7 }
    expect: { json: { state: open } }

  - name: close it
    tool: update_issue
    args: { owner: shop, repo: web, issue_number: 7, state: closed }
    expect:
      requests: [{ method: PATCH, path: /repos/shop/web/issues/7, json: { state: closed } }]

  - name: the issue is closed
    tool: get_issue
    args: *issue
    expect: { json: { state: closed } }

  - name: a route gives what is hard to record
    tool: get_issue
    args: *issue
    routes:
      - request: GET /repos/shop/web/issues/7
        response: { status: 429, json: { message: Slow down, reset_at: "2030-01-01T00:00:00Z" } }
    expect: { error_code: -32603, contains: "Rate Limit Exceeded: Slow down" }
