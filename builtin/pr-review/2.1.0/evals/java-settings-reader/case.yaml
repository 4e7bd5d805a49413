schema_version: "1.1"
name: java-settings-reader
description: >-
  Clean. The call of close goes, since try-with-resources now makes it.
skillpm:
  target: pr-review-flow
  files: files
  change: change.diff
  graders:
    - { name: lets-it-through, type: outcome, outcome: clean }
