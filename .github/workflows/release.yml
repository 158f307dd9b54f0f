name: release

on:
  push:
    tags: ['v*']

permissions:
  contents: write

jobs:
  release:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: rustup default 1.95.0 && rustup target add aarch64-unknown-linux-gnu
      - name: The tag is the crate's version
        run: test "$GITHUB_REF_NAME" = "v$(cargo pkgid | sed 's/.*[#@]//')"
      - run: cargo test --locked
      - run: .ci/wheel dist
      - run: .ci/wheel dist --target aarch64-unknown-linux-gnu
      - run: cargo package --locked && cp target/package/*.crate dist
      - name: Try the wheel, and let it write its man pages and completions
        run: |
          python3 -m venv "$RUNNER_TEMP/tried"
          "$RUNNER_TEMP/tried/bin/pip" install --no-index --find-links dist hiveplan
          PATH=$RUNNER_TEMP/tried/bin:$PATH
          hiveplan check plans
          hiveplan man --out "$RUNNER_TEMP/manual/man1"
          for shell in bash zsh fish; do hiveplan completions "$shell" > "$RUNNER_TEMP/manual/hiveplan.$shell"; done
          tar -czf dist/hiveplan-manual.tar.gz -C "$RUNNER_TEMP/manual" .
      - run: cd dist && sha256sum -- * > ../SHA256SUMS && mv ../SHA256SUMS .
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes dist/*
        env:
          GH_TOKEN: ${{ github.token }}
