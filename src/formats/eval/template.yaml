schema_version: "1.1"

execution:
  # What a user would ask. A trial starts in an empty folder: see `files` below.
  prompt: |
    Say in one sentence what a unit test is for.
  allowed_tools: [Read, Glob, Grep, Skill]

# A trial's score is the share of these that pass.
graders:
  - name: answers
    type: llm
    criteria: The reply is one sentence, and says what a unit test is for.
  - name: no-apology
    type: regex
    pattern: sorry
    flags: i
    match: not_contains

# skillpm:
#   target: my-skill      # start this skill or agent
#   files: files          # a folder beside this file, which each trial starts with
#   change: change.diff   # applied to those files, on a branch
#   graders:
#     - { name: tests-pass, type: command, run: make test }
