name: Refrain
description: Plays a rondo against an MCP server, once for each row of a table

inputs:
  rondo:
    description: A rondo, or a folder of them
    required: true
  data:
    description: The table. Without one, the rondo's own is used
  junit:
    description: Where to write a JUnit report
  args:
    description: More arguments for `refrain play`, one on each line, unquoted
  binary:
    description: The path of a refrain executable. Give either this or version
  version:
    description: A release to download and hold to its SHA256SUMS, such as 0.2.0. Give either this or binary
  repository:
    description: The owner/name whose release is downloaded. By default, the repository that this action comes from

outputs:
  exit-code:
    description: Refrain's exit code
    value: ${{ steps.play.outputs.exit-code }}

runs:
  using: composite
  steps:
    - id: play
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/scripts/action.sh"
      env:
        INPUT_RONDO: ${{ inputs.rondo }}
        INPUT_DATA: ${{ inputs.data }}
        INPUT_JUNIT: ${{ inputs.junit }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_BINARY: ${{ inputs.binary }}
        INPUT_VERSION: ${{ inputs.version }}
        INPUT_REPOSITORY: ${{ inputs.repository || github.action_repository }}
