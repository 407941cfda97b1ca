name: mcpreel drift
description: Check MCP servers against the base of a pull request, and report what breaks.

inputs:
  files:
    description: Cassettes, or folders of them, one on each line, for mcpreel diff. Without them, the action runs mcpreel check.
    default: ""
  against:
    description: The git ref to compare with. Without it, the commit that the change is built on.
    default: ""
  server:
    description: With files, the command of a server, as shell words. The live server is then the new side.
    default: ""
  baseline:
    description: A file of accepted findings.
    default: ""
  fail-on:
    description: The mildest level that fails the job (error, warning, info or never).
    default: error
  args:
    description: More arguments for mcpreel, as shell words.
    default: ""
  comment:
    description: Whether to keep a comment on the pull request up to date.
    default: "true"
  comment-key:
    description: Tells this comment from those of the action's other uses on one pull request.
    default: drift
  token:
    description: The token to comment with.
    default: ${{ github.token }}
  binary:
    description: An mcpreel to run. Without it, the action builds the one that it came with.
    default: ""

outputs:
  status:
    description: 0 if clean, 1 for findings, 2 if the comparison could not run.
    value: ${{ steps.compare.outputs.status }}
  json:
    description: The path of the report as JSON.
    value: ${{ steps.compare.outputs.json }}
  sarif:
    description: The path of the report as SARIF.
    value: ${{ steps.compare.outputs.sarif }}

runs:
  using: composite
  steps:
    - id: go
      name: Look for Go
      if: ${{ inputs.binary == '' }}
      shell: bash
      run: command -v go || sed -n 's/^go /wanted=/p' "$GITHUB_ACTION_PATH/../../../go.mod" >>"$GITHUB_OUTPUT"

    - name: Install Go
      if: ${{ steps.go.outputs.wanted }}
      uses: actions/setup-go@v5
      with:
        go-version: ${{ steps.go.outputs.wanted }}
        cache: false

    - id: compare
      name: Compare
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/compare.sh"
      env:
        INPUT_FILES: ${{ inputs.files }}
        INPUT_AGAINST: ${{ inputs.against }}
        INPUT_SERVER: ${{ inputs.server }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_BINARY: ${{ inputs.binary }}
        EVENT_BASE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.event.before }}
        PULL_HEAD: ${{ github.event.pull_request.head.sha }}

    # A step of its own, so that the server under test is not handed the token.
    - name: Comment
      if: ${{ !cancelled() && inputs.comment == 'true' && github.event.pull_request.number && steps.compare.outputs.markdown }}
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/comment.sh"
      env:
        INPUT_TOKEN: ${{ inputs.token }}
        INPUT_COMMENT_KEY: ${{ inputs.comment-key }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
        MARKDOWN: ${{ steps.compare.outputs.markdown }}
