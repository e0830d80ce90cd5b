# A server for GitLab, with its API faked at a base URL. Each row of gitlab.csv is one way in which that API may answer.
# It needs `npm install` in this folder.
#   refrain data/gitlab.rondo.yaml --verbose
apis:
  gitlab: {}
server:
  command: <<rondo_dir>>/node_modules/.bin/mcp-gitlab
  env:
    GITLAB_API_URL: <<apis.gitlab.url>>/api/v4
    GITLAB_PERSONAL_ACCESS_TOKEN: not-a-real-token
    GITLAB_DISABLE_VERSION_CHECK: "true"
  refusals: [-32603] # its one code for every error
  stop_timeout: 100ms # a request that hangs keeps it running after its input is closed
data: gitlab.csv
case: <<answer>>
xfail: <<known_bug>>
before:
  - name: refuses a call without a label
    tool: get_label
    args: { project_id: shop/web }
    expect: { is_error: true, contains: label_id, requests: [] }
rondo:
  - name: reads a label
    tool: get_label
    args: { project_id: shop/web, label_id: bug }
    routes:
      - request: GET /api/v4/projects/*/labels/bug
        response: <<response>>
    retry: { retries: 1, delay: 10ms }
    timeout: <<wait>>
    expect:
      error_code: <<code>>
      contains: <<says>>
      requests:
        - path: /api/v4/projects/shop%2Fweb/labels/bug
          headers: { authorization: Bearer not-a-real-token }
