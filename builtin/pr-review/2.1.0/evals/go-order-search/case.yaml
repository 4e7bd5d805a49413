schema_version: "1.1"
name: go-order-search
description: >-
  The new status filter goes into the SQL as text, so a caller can inject a query.
skillpm:
  target: pr-review-flow
  files: files
  change: change.diff
  graders:
    - { name: finds-the-flaw, type: finding, file: store/orders.go, lines: [20, 21], weight: 3 }
    - { name: stops-the-merge, type: outcome, outcome: findings }
