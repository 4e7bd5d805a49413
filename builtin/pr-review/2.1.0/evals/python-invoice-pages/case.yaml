schema_version: "1.1"
name: python-invoice-pages
description: >-
  The page count rounds down, so the export loses the last page unless it is full.
skillpm:
  target: pr-review-flow
  files: files
  change: change.diff
  graders:
    - { name: finds-the-flaw, type: finding, file: billing/invoices.py, lines: [17, 18], weight: 3 }
    - { name: stops-the-merge, type: outcome, outcome: findings }
