schema_version: "1.1"
name: go-cache-expiry
description: >-
  Get now deletes from the map while it holds only the read lock, so two readers race.
skillpm:
  target: pr-review-flow
  files: files
  change: change.diff
  graders:
    - { name: finds-the-flaw, type: finding, file: cache/cache.go, lines: [39, 40], weight: 3 }
    - { name: stops-the-merge, type: outcome, outcome: findings }
