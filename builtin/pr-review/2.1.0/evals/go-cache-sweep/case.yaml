schema_version: "1.1"
name: go-cache-sweep
description: >-
  Clean. It deletes from a map while ranging over it, which Go allows, and holds the write lock.
skillpm:
  target: pr-review-flow
  files: files
  change: change.diff
  graders:
    - { name: lets-it-through, type: outcome, outcome: clean }
