name: hiveplan
description: Install hiveplan, the compiler for Apache Hive resource plans, and run one command.

inputs:
  arguments:
    description: The arguments, split at spaces and line ends. Leave it empty to only put hiveplan on the PATH.
    default: check --format github

runs:
  using: composite
  steps:
    - shell: bash
      env:
        REPOSITORY: ${{ github.action_repository || github.repository }}
      run: |
        "$GITHUB_ACTION_PATH/.ci/install" "$RUNNER_TEMP/hiveplan" "$GITHUB_SERVER_URL/$REPOSITORY"
        echo "$RUNNER_TEMP/hiveplan/bin" >> "$GITHUB_PATH"
    - if: inputs.arguments != ''
      shell: bash
      env:
        ARGUMENTS: ${{ inputs.arguments }}
      run: |
        read -r -d '' -a arguments <<< "$ARGUMENTS" || true
        hiveplan "${arguments[@]}"
