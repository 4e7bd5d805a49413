#!/usr/bin/env bash
# Installs the last commit as users of cargo do, from the packaged crate and from a git URL, and tries each binary.
#
# The two builds share their dependencies, in CARGO_TARGET_DIR if that is set. Arguments go to `cargo install`.
set -euo pipefail
repo=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$work/target}
cd "$work"

git clone -q "$repo" clone
cargo package --locked --no-verify --manifest-path clone/Cargo.toml --target-dir packaged
mkdir crate
tar -xzf packaged/package/skillpm-*.crate -C crate --strip-components 1
cargo install --locked --root from-crate --path crate "$@"
"$repo/release/try-binary.sh" "$work/from-crate/bin/skillpm"

cargo install --locked --root from-git --git "file://$work/clone" --rev "$(git -C clone rev-parse HEAD)" skillpm "$@"
"$repo/release/try-binary.sh" "$work/from-git/bin/skillpm"
