#!/usr/bin/env bash
# Does the main job with a skillpm, in a scratch home and project: install, override, and a review by a scripted model.
#   try-binary.sh COMMAND...
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
: "${1:?usage: try-binary.sh COMMAND...}"
command=("$@")
work=$(mktemp -d)
server=
trap '[ -z "$server" ] || kill "$server"; rm -rf "$work"' EXIT

mkdir -p "$work/home" "$work/project/.claude/agents"
mkfifo "$work/url"
PYTHONPATH=$here/../benches python3 -B "$here/scripted_model.py" >"$work/url" &
server=$!
read -r url <"$work/url"

# Every address but loopback goes to a proxy that is not there.
scratch() {
  env -i PATH="$PATH" HOME="$work/home" ANTHROPIC_BASE_URL="$url" ANTHROPIC_API_KEY=dummy \
    http_proxy=http://127.0.0.1:9 https_proxy=http://127.0.0.1:9 no_proxy=127.0.0.1 "$@" </dev/null
}

cd "$work/project"
scratch git init -q -b main
printf -- '---\nname: ours\ndescription: Reviews.\n---\nYou are OUR-REVIEWER.\n' >.claude/agents/ours.md
scratch "${command[@]}" install pr-review
scratch "${command[@]}" override pr-reviewer ours
echo 'one' >app.txt
scratch git add -A
scratch git -c user.name=test -c user.email=test@example.com commit -qm start
scratch git checkout -qb change
echo 'two' >app.txt

code=0
scratch "${command[@]}" run --fail-on findings >"$work/review" || code=$?
cat "$work/review"
if [ "$code" != 3 ] || ! grep -q 'Found by our reviewer' "$work/review"; then
  echo "error: the review exited with $code; it should exit with 3, and give our reviewer's finding" >&2
  exit 1
fi
