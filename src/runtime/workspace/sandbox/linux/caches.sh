#!/bin/sh
# Lets the sandbox's own caches show what the user's already hold, through links that cannot be written.
# It runs in a sandbox itself, since earlier commands may have left links here that lead anywhere.
#
# Arguments: the folder of the sandbox's caches; the user's cache folder, Cargo home and Gradle home.

link() {
  folder=$1
  shift
  mkdir -p "$folder"
  for path in "$@"; do
    if [ -e "$path" ] && [ ! -e "$folder/${path##*/}" ]; then
      ln -sf -- "$path" "$folder/"
    fi
  done
}

cd "$1" || exit
link xdg "$2"/*
link gradle "$4/gradle.properties" "$4/init.d" "$4/init.gradle"
link cargo "$3/config" "$3/config.toml" "$3/credentials" "$3/credentials.toml"

# Cargo adds files beside the ones that it has, so each needs a link of its own.
mkdir -p cargo/registry
cp -Rsn -- "$3/registry/cache" "$3/registry/index" cargo/registry/
# The user's Cargo removes what it has not used for a while.
find cargo/registry/cache cargo/registry/index -xtype l -delete
