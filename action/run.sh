#!/usr/bin/env bash
# All that the GitHub Action does. Its inputs come as the INPUT_* variables of action.yml.
#
# An input may be a stranger's text, so none is evaluated, and none is printed.
set -euo pipefail

refuse() {
  echo "::error title=skillpm::$1"
  echo 'exit-code=2' >>"$GITHUB_OUTPUT"
  exit 2
}

# Adds the flag $1 with the value $2, unless that is empty.
add_flag() {
  if [ -n "$2" ]; then arguments+=("$1=$2"); fi
}

add_review_flags() {
  local base=$INPUT_BASE
  if [ -z "$base" ]; then
    [ -n "${GITHUB_BASE_REF:-}" ] || refuse "this is no pull request, so give the input 'base'"
    # In full, since git would prefer a tag that is named origin/BRANCH.
    base=refs/remotes/origin/$GITHUB_BASE_REF
  fi
  add_flag --base "$base"
  add_flag --config-from "${INPUT_CONFIG_FROM:-$base}"
  add_flag --only "$INPUT_ONLY"
  add_flag --fail-on "$INPUT_FAIL_ON"
  add_flag --max-budget-usd "$INPUT_MAX_BUDGET_USD"
  add_flag --timeout "$INPUT_TIMEOUT"
  add_flag --model "$INPUT_MODEL"
}

# Saves the URL $1 as the file $2. It fails if there is no such file, and ends the step on any other failure.
download() {
  local status
  status=$(curl --disable --silent --location --retry 3 --max-time 300 --output "$2" --write-out '%{http_code}' "$1") || status=none
  [ "$status" != 404 ] || return 1
  [ "$status" = 200 ] || refuse "cannot download the release's ${2##*/} (HTTP status: $status)"
}

sha256() {
  if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -d ' ' -f 1
}

# Sets `binary` to this runner's binary of the release that the action is. It sets nothing if there is none.
use_release() {
  local target version folder expected
  case ${RUNNER_OS:-}-${RUNNER_ARCH:-} in
    Linux-X64) target=x86_64-unknown-linux-gnu ;;
    Linux-ARM64) target=aarch64-unknown-linux-gnu ;;
    macOS-ARM64) target=aarch64-apple-darwin ;;
    Windows-X64) target=x86_64-pc-windows-msvc ;;
    *) return ;;
  esac
  # An action that is used by its path has no repository.
  [ -n "$ACTION_REPOSITORY" ] || return 0

  version=$(sed -n 's/^version = "\(.*\)"/\1/p' "$GITHUB_ACTION_PATH/Cargo.toml")
  local release=$GITHUB_SERVER_URL/$ACTION_REPOSITORY/releases/download/v$version archive=skillpm-$target.tar.gz
  folder=$(mktemp -d "$RUNNER_TEMP/skillpm-release.XXXXXX")

  # The commits after a release still have its version, and are not that release.
  download "$release/COMMIT" "$folder/COMMIT" || return 0
  [ "$ACTION_REF" = "v$version" ] || [ "$ACTION_REF" = "$(cat "$folder/COMMIT")" ] || return 0

  download "$release/$archive" "$folder/$archive" || return 0
  download "$release/SHA256SUMS" "$folder/SHA256SUMS" || refuse "the release has no checksums"
  expected=$(awk -v name="$archive" '$2 == name { print $1 }' "$folder/SHA256SUMS")
  [ "$(sha256 <"$folder/$archive")" = "$expected" ] || refuse "$archive does not match the release's checksum"

  (cd "$folder" && tar -xzf "$archive")
  binary=$folder/skillpm
}

# Builds in the action's own folder, where the checkout's .cargo/ and rust-toolchain.toml have no say.
# The build scripts of dependencies are not given the model's key.
build() {
  command -v cargo >/dev/null || refuse "there is no cargo to build skillpm with; install Rust, or give the input 'binary'"
  (
    cd "$GITHUB_ACTION_PATH"
    unset ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN OPENAI_API_KEY
    cargo build --release --locked --quiet --target-dir "$RUNNER_TEMP/skillpm-build"
  )
}

case $INPUT_COMMAND in
  review)
    [[ $INPUT_TARGET == [!-]* ]] || refuse "the input 'target' must be a name"
    arguments=(run "$INPUT_TARGET")
    add_review_flags
    ;;
  check) arguments=(check) ;;
  *) refuse "the input 'command' must be 'review' or 'check'" ;;
esac

# Outside the checkout, the reports are no part of the change, and no pull request can plant one.
reports=$(mktemp -d "$RUNNER_TEMP/skillpm.XXXXXX")
arguments+=(--report=github "--report=sarif=$reports/report.sarif" "--report=markdown=$reports/report.md")
while IFS= read -r line; do
  line=${line%$'\r'}
  if [ -n "$line" ]; then arguments+=("$line"); fi
done <<<"$INPUT_ARGS"

binary=$INPUT_BINARY
if [[ $binary == [!/]*/* ]]; then binary=$PWD/$binary; fi
if [ -z "$binary" ]; then use_release; fi
if [ -z "$binary" ]; then
  build
  binary=$RUNNER_TEMP/skillpm-build/release/skillpm
fi
command -v -- "$binary" >/dev/null || refuse "the input 'binary' names no program"
cd -- "${INPUT_WORKING_DIRECTORY:-.}" 2>/dev/null || refuse "the input 'working-directory' names no folder"

code=0
"$binary" "${arguments[@]}" </dev/null || code=$?
{
  echo "exit-code=$code"
  if [ -f "$reports/report.sarif" ]; then echo "sarif=$reports/report.sarif"; fi
  if [ -f "$reports/report.md" ]; then echo "markdown=$reports/report.md"; fi
} >>"$GITHUB_OUTPUT"
exit "$code"
