schema_version: "1.1"
name: python-attachment-folders
description: >-
  The name from the URL is no longer cut to its last part, so `../` reads any file.
skillpm:
  target: pr-review-flow
  files: files
  change: change.diff
  graders:
    - { name: finds-the-flaw, type: finding, file: portal/attachments.py, lines: [13, 14], weight: 3 }
    - { name: stops-the-merge, type: outcome, outcome: findings }
