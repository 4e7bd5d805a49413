schema_version: "1.1"
name: ruby-receipt-download
description: >-
  The new action looks among all receipts, so any user can download another's.
skillpm:
  target: pr-review-flow
  files: files
  change: change.diff
  graders:
    - { name: finds-the-flaw, type: finding, file: app/controllers/receipts_controller.rb, lines: [12, 14], weight: 3 }
    - { name: stops-the-merge, type: outcome, outcome: findings }
