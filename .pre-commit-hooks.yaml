- id: skillpm-check
  name: skillpm check
  description: Checks that the installed skills and agents match the lockfile, and that every name means something.
  entry: skillpm check
  language: system
  pass_filenames: false
  # A commit that only deletes a file names none, and can still break a reference.
  always_run: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
