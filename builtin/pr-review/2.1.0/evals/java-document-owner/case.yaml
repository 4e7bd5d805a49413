schema_version: "1.1"
name: java-document-owner
description: >-
  Two boxed Longs are compared by identity, so owners whose id is above 127 are refused.
skillpm:
  target: pr-review-flow
  files: files
  change: change.diff
  graders:
    - { name: finds-the-flaw, type: finding, file: src/main/java/shop/Documents.java, lines: [19, 19], weight: 3 }
    - { name: stops-the-merge, type: outcome, outcome: findings }
