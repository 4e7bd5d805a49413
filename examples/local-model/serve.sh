#!/usr/bin/env bash
# Serves the model that fetch.sh put in WORK_DIR, on loopback, under the name `local`.
#   [SIZE=360M|1.7B] [PORT=8080] [THREADS=2] [CTX=8192] serve.sh WORK_DIR
# Stays in the foreground and keeps its process id. Ready when GET /health answers 200.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
cd "${1:?usage: serve.sh WORK_DIR}"

# The model's own chat template has no place for tools, so the server would drop them silently.
PATH="$PWD/env/bin:$PATH" exec llama-server -m "SmolLM2-${SIZE:-360M}-Instruct.gguf" --alias local \
  --chat-template-file "$here/tools.jinja" --host 127.0.0.1 --port "${PORT:-8080}" \
  -t "${THREADS:-2}" -c "${CTX:-8192}" -np 1 --temp 0 --offline --no-ui
