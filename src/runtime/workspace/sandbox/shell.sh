#!/bin/bash
# Runs the line in $1, after the code on stdin, with its errors among its output.
# If the line succeeds and has changed directory, a NUL and that directory go to the real stderr.
# It is one group, so that bash has read all of it before a syntax error in the line can confuse it.
{
  exec 9>&2 2>&1
  IFS= read -rd '' __skillpm_code
  exec </dev/null
  eval "$__skillpm_code"
  __skillpm_code=$1 __skillpm_start=$PWD
  shift
  eval "$__skillpm_code" 9>&-
  {
    __skillpm_status=$?
    if [ "$__skillpm_status" = 0 ] && [ "$PWD" != "$__skillpm_start" ]; then
      { printf '\0' && pwd -P; } >&9 || :
    fi
    if [ -n "$(jobs -rp)" ]; then
      printf '\n[the jobs that were started with & end now; to keep one, use run_in_background]\n'
    fi
    set +x
  } 2>/dev/null
  exit "$__skillpm_status"
}
