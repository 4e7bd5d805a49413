name: CI
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install stable --profile minimal --component clippy,rustfmt
      - run: cargo fmt --check
      - run: cargo clippy --locked --all-targets -- -D warnings
      # The tests need a Unix shell and Linux's loader.
      - if: runner.os == 'Linux'
        run: cargo test --locked
      - run: cargo install --locked --debug --path .
      - name: Install and override in a scratch project
        working-directory: ${{ runner.temp }}
        shell: bash
        run: |
          git init project && cd project
          skillpm install pr-review
          skillpm override pr-reviewer custom-pr-reviewer
          skillpm check

  full:
    # CORPUS_URL is a tar.gz of the folder that CONTRIBUTING.md describes.
    if: vars.CORPUS_URL != ''
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v2
      - name: Fetch the corpus
        env:
          CORPUS_URL: ${{ vars.CORPUS_URL }}
        run: |
          mkdir "$RUNNER_TEMP/corpus"
          curl -fsSL "$CORPUS_URL" | tar -xz -C "$RUNNER_TEMP/corpus"
      - name: Let bubblewrap make user namespaces
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run
        env:
          SKILLPM_TEST_CORPUS: ${{ runner.temp }}/corpus
