name: skillpm
description: Review a pull request with skillpm, or check a project's skills and agents. See docs/guides/ci.md.

inputs:
  command:
    description: "`review` or `check`. The inputs from `target` to `model` are for a review."
    default: review
  target:
    description: The skill, command or agent that reviews.
    default: pr-review-flow
  only:
    description: The package to load. If empty, all are loaded.
    default: pr-review
  base:
    description: What the change is measured against. If empty, the pull request's base branch.
  config-from:
    description: The commit whose configuration is used. If empty, the base.
  fail-on:
    description: The outcome or the severity that fails the step. If empty, no finding does.
    default: findings
  max-budget-usd:
    description: The most that the review may cost. If empty, there is no bound.
    default: "2"
  timeout:
    description: The most seconds that the review may take.
  model:
    description: An alias or id.
  args:
    description: More arguments, one on each line, with no quotes.
  working-directory:
    description: The project's folder.
    default: .
  binary:
    description: The path of a skillpm to run. If empty, the binary of this action's release is downloaded. If it has none, its source is built, which needs Rust.

outputs:
  exit-code:
    description: skillpm's exit code. For a review, 0 is a pass, 3 a verdict against, and any other a failure.
    value: ${{ steps.skillpm.outputs.exit-code }}
  sarif:
    description: The path of the SARIF report. It is empty if none was written.
    value: ${{ steps.skillpm.outputs.sarif }}
  markdown:
    description: The path of the Markdown report. It is empty if none was written.
    value: ${{ steps.skillpm.outputs.markdown }}

runs:
  using: composite
  steps:
    - id: skillpm
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/run.sh"
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_TARGET: ${{ inputs.target }}
        INPUT_ONLY: ${{ inputs.only }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_CONFIG_FROM: ${{ inputs.config-from }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_MAX_BUDGET_USD: ${{ inputs.max-budget-usd }}
        INPUT_TIMEOUT: ${{ inputs.timeout }}
        INPUT_MODEL: ${{ inputs.model }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        INPUT_BINARY: ${{ inputs.binary }}
