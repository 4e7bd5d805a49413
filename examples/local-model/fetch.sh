#!/usr/bin/env bash
# Gets what serve.sh needs into WORK_DIR: llama.cpp (from PATH, else conda-forge) and the model.
#   [SIZE=360M|1.7B] fetch.sh WORK_DIR
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "${1:?usage: fetch.sh WORK_DIR}"
cd "$1"
model=SmolLM2-${SIZE:-360M}-Instruct

if ! command -v llama-server >/dev/null && [ ! -x env/bin/llama-server ]; then
  command -v micromamba >/dev/null || {
    echo "neither llama-server nor micromamba is on PATH" >&2
    exit 1
  }
  micromamba create -q -y -p "$PWD/env" -c conda-forge 'llama.cpp=9222=cpu*'
fi

if [ ! -f "$model.gguf" ]; then
  python3 -m venv venv
  venv/bin/pip install -q gguf==0.19.0 huggingface_hub==2.8.0
  venv/bin/hf download "HuggingFaceTB/$model" --local-dir weights \
    config.json tokenizer.json tokenizer_config.json model.safetensors >/dev/null
  venv/bin/python "$here/to_gguf.py" weights partial.gguf
  mv partial.gguf "$model.gguf"
  rm -r weights
fi
