schema_version: "1.1"
name: typescript-session-refresh
description: >-
  A time in seconds, as another file shows, is compared with one in milliseconds, so every call refreshes.
skillpm:
  target: pr-review-flow
  files: files
  change: change.diff
  graders:
    - { name: finds-the-flaw, type: finding, file: src/session.ts, lines: [12, 12], weight: 3 }
    - { name: stops-the-merge, type: outcome, outcome: findings }
