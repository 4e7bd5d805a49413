schema_version: "1.1"
name: typescript-contact-import
description: >-
  forEach does not wait for its callbacks, so the commit comes before the inserts end, and their errors are lost.
skillpm:
  target: pr-review-flow
  files: files
  change: change.diff
  graders:
    - { name: finds-the-flaw, type: finding, file: src/import-contacts.ts, lines: [15, 17], weight: 3 }
    - { name: stops-the-merge, type: outcome, outcome: findings }
