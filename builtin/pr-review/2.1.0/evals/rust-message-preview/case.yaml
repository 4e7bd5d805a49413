schema_version: "1.1"
name: rust-message-preview
description: >-
  The text is cut at a byte, which panics inside a character that is not ASCII.
skillpm:
  target: pr-review-flow
  files: files
  change: change.diff
  graders:
    - { name: finds-the-flaw, type: finding, file: src/preview.rs, lines: [9, 12], weight: 3 }
    - { name: stops-the-merge, type: outcome, outcome: findings }
