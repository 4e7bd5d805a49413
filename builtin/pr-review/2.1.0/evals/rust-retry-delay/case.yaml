schema_version: "1.1"
name: rust-retry-delay
description: >-
  Clean. A loop becomes arithmetic that gives the same delays and cannot overflow.
skillpm:
  target: pr-review-flow
  files: files
  change: change.diff
  graders:
    - { name: lets-it-through, type: outcome, outcome: clean }
