#!/usr/bin/env bash
# Builds skillpm, and reviews a small flawed change with a project's own reviewer, all in a scratch folder.
#
# It uses the model that the environment configures. With none, it starts a small local one, which it keeps
# in MODEL_DIR. Set SKILLPM to a binary to skip the build.
set -euo pipefail
repo=$(cd "$(dirname "$0")/.." && pwd)
model_dir=${MODEL_DIR:-$repo/target/local-model}
work=$(mktemp -d)
server=
trap '[ -z "$server" ] || { kill "$server" && wait "$server"; } 2>/dev/null || true; rm -rf "$work"' EXIT

say() { printf '\n%s\n' "$*"; }
skillpm() {
  say "\$ skillpm $*"
  # Nothing of this run stays in your own home.
  XDG_CONFIG_HOME=$work/config XDG_CACHE_HOME=$work/cache XDG_STATE_HOME=$work/state \
    CLAUDE_CONFIG_DIR=$work/claude "$SKILLPM" "$@" </dev/null
}

start_local_model() {
  say "No model is configured, so a small local one is started. The first time, that is a download of 1 GB."
  "$repo/examples/local-model/fetch.sh" "$model_dir" || return 1
  local port
  port=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
  PORT=$port "$repo/examples/local-model/serve.sh" "$model_dir" >"$work/server.log" 2>&1 &
  server=$!
  until curl --noproxy '*' -fs "http://127.0.0.1:$port/health" >/dev/null; do
    kill -0 "$server" 2>/dev/null || { tail "$work/server.log" >&2 && return 1; }
    sleep 0.5
  done
  export OPENAI_BASE_URL=http://127.0.0.1:$port/v1 SKILLPM_MODEL=openai/local
}

if [ -z "${SKILLPM:-}" ]; then
  cargo build --locked --manifest-path "$repo/Cargo.toml"
  SKILLPM=${CARGO_TARGET_DIR:-$repo/target}/debug/skillpm
fi

mkdir -p "$work/project/.claude/agents" "$work/config/skillpm"
cd "$work/project"
git init -q -b main
printf 'def average(prices):\n    return sum(prices) / len(prices) if prices else 0\n' >prices.py
cat >.claude/agents/custom-pr-reviewer.md <<'END'
---
name: custom-pr-reviewer
description: Reviews a change by this shop's rules.
tools: Read, Grep, Bash
---
You review changes to a shop's code. The shop's rule: a function must never fail on an empty list.
END

skillpm install pr-review
skillpm override pr-reviewer custom-pr-reviewer
skillpm why pr-reviewer

git add -A
git -c user.name=quickstart -c user.email=quickstart@example.com -c commit.gpgsign=false commit -qm 'Add prices and a review'
git checkout -qb simplify
printf 'def average(prices):\n    return sum(prices) / len(prices)\n' >prices.py

config=${XDG_CONFIG_HOME:-$HOME/.config}/skillpm/config.toml
limits=(--max-turns 40 --max-tokens 300000)
if [ -n "${ANTHROPIC_API_KEY:-}${ANTHROPIC_AUTH_TOKEN:-}${OPENAI_BASE_URL:-}${OPENAI_API_KEY:-}" ] || [ -f "$config" ]; then
  [ ! -f "$config" ] || cp "$config" "$work/config/skillpm/"
  skillpm run --allowed-tools Edit "${limits[@]}"
elif start_local_model; then
  say "So small a model cannot call tools, so it gets none: it reads the diff, replies in JSON, and fixes nothing."
  cat >"$work/config/skillpm/config.toml" <<'END'
[openai]
max-output-tokens = 500
extra-body = { repeat_penalty = 1.1 }
END
  skillpm run --tools= "${limits[@]}"
  say "That model is far too small to be a reviewer: it shows the wiring, and its verdict means nothing."
  echo "For a real review, set ANTHROPIC_API_KEY, or OPENAI_BASE_URL and SKILLPM_MODEL, and run this again."
else
  skillpm run --dry-run
  say "No model could be had, so that was the plan alone. Set ANTHROPIC_API_KEY, or OPENAI_BASE_URL and"
  echo "SKILLPM_MODEL, or put llama-server or micromamba on PATH, and run this again."
fi
