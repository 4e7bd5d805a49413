schema_version: "1.1"
name: typescript-option-defaults
description: >-
  Clean. `??` replaces checks for null and undefined, and still keeps 0 and false.
skillpm:
  target: pr-review-flow
  files: files
  change: change.diff
  graders:
    - { name: lets-it-through, type: outcome, outcome: clean }
