schema_version: "1.1"
name: python-ticket-columns
description: >-
  Clean. The SQL is built with an f-string, but only from a constant.
skillpm:
  target: pr-review-flow
  files: files
  change: change.diff
  graders:
    - { name: lets-it-through, type: outcome, outcome: clean }
