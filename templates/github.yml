name: hiveplan

on:
  pull_request:
  push:
    branches: [main]
  schedule:
    - cron: '17 3 * * *'

permissions:
  contents: read

jobs:
  review:
    if: github.event_name == 'pull_request'
    runs-on: self-hosted
    permissions:
      contents: read
      pull-requests: write
    env:
      BASE: ${{ github.event.pull_request.base.sha }}
      NUMBER: ${{ github.event.pull_request.number }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - run: hiveplan check --format github
      - run: bash ci/hiveplan.sh review "$BASE" dev prod > "$RUNNER_TEMP/summary.md"
      - run: gh pr comment "$NUMBER" --edit-last --create-if-none --body-file "$RUNNER_TEMP/summary.md"
        env:
          GH_TOKEN: ${{ github.token }}

  apply:
    if: github.event_name == 'push'
    runs-on: self-hosted
    permissions:
      contents: write
    strategy:
      max-parallel: 1
      matrix:
        environment: [dev, prod]
    environment: ${{ matrix.environment }}
    concurrency:
      group: hiveplan-apply-${{ matrix.environment }}
      cancel-in-progress: false
    env:
      ENVIRONMENT: ${{ matrix.environment }}
      DEV_HIVE_URL: ${{ secrets.DEV_HIVE_URL }}
      PROD_HIVE_URL: ${{ secrets.PROD_HIVE_URL }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - run: bash ci/hiveplan.sh apply "$ENVIRONMENT"
      - name: Keep the dump and the rollback script
        if: always()
        uses: actions/upload-artifact@v4
        with:
          name: rollback-${{ matrix.environment }}-${{ github.run_attempt }}
          path: .hiveplan/
          include-hidden-files: true
          if-no-files-found: ignore

  drift:
    if: github.event_name == 'schedule'
    runs-on: self-hosted
    strategy:
      fail-fast: false
      matrix:
        environment: [dev, prod]
    env:
      ENVIRONMENT: ${{ matrix.environment }}
      DEV_HIVE_URL: ${{ secrets.DEV_HIVE_URL }}
      PROD_HIVE_URL: ${{ secrets.PROD_HIVE_URL }}
    steps:
      - uses: actions/checkout@v4
      - run: bash ci/hiveplan.sh drift "$ENVIRONMENT"
