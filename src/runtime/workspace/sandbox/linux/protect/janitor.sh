#!/bin/sh
# Tidies a project after skillpm was killed in the middle of a sandboxed command.
#
# Arguments: the file whose time is to tell when that was; the folder for what is taken out of the project;
# each placeholder; `--`; and each watched path, followed by where it linked to or by an empty word.

# skillpm writes nothing, so this returns only when it is gone. The sandbox then needs a moment to die.
read -r _
sleep 1
: >"$1"
set_aside=$2
shift 2

while [ "$1" != -- ]; do
  # Another run may still be using it.
  # shellcheck disable=SC2094 # It is opened only to be locked.
  (flock -n 9 && find "$1" -maxdepth 0 -empty -delete) 9<"$1"
  shift
done
shift

while [ $# -gt 0 ]; do
  if [ -z "$2" ] || [ "$(readlink "$1")" != "$2" ]; then
    if [ -e "$1" ] || [ -L "$1" ]; then
      mkdir -p "$set_aside" && mv "$1" "$(mktemp -d "$set_aside/XXXXXX")"
    fi
    [ -z "$2" ] || ln -s -- "$2" "$1"
  fi
  shift 2
done
