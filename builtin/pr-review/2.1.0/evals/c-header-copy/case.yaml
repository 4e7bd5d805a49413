schema_version: "1.1"
name: c-header-copy
description: >-
  The buffer has no room for the terminator, which is written one byte past its end.
skillpm:
  target: pr-review-flow
  files: files
  change: change.diff
  graders:
    - { name: finds-the-flaw, type: finding, file: src/header.c, lines: [15, 19], weight: 3 }
    - { name: stops-the-merge, type: outcome, outcome: findings }
