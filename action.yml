name: hiveplan
description: Install hiveplan, the compiler for Apache Hive resource plans, and run one command.

inputs:
  arguments:
    description: The arguments, split at spaces. Leave it empty to only put hiveplan on the PATH.
    default: check --format github

runs:
  using: composite
  steps:
    - shell: bash
      run: |
        cargo install --quiet --locked --path "$GITHUB_ACTION_PATH" --root "$RUNNER_TEMP/hiveplan"
        echo "$RUNNER_TEMP/hiveplan/bin" >> "$GITHUB_PATH"
    - if: inputs.arguments != ''
      shell: bash
      env:
        ARGUMENTS: ${{ inputs.arguments }}
      run: |
        read -r -a arguments <<< "$ARGUMENTS"
        hiveplan "${arguments[@]}"
