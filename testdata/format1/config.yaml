secret-env: [TENANT]
redact:
  - $.arguments.pin
keep: $.arguments.token
volatile: ["$..etag"]
volatile-pattern: ['run-\d+']
ignore: [$.arguments.trace]
var:
  PROJECT: ${MCPREEL_CONFIG_DIR}
  REGION: ${CONFIG_TEST_REGION:-north}
exact: true
record:
  timing: true
  session: nightly
replay:
  report: out/misses.ndjson
  pace: 0.5
  seed: 7
  fault: [delay, hang]
servers:
  local:
    command: ./bin/server
    args: [--port, 8080, "$${LITERAL}"]
    env:
      API_KEY: ${CONFIG_TEST_KEY}
  remote:
    url: https://example.com/mcp
    headers:
      x-tenant: t-${CONFIG_TEST_REGION:-north}
    bearer-env: TOKEN
    ca-file: ca.pem
