//! Snapshots of the commands that only report. `SNAPSHOTS=overwrite` rewrites them.

use snapbox::{assert_data_eq, str};

use super::{shown, with_newer_kit};
use crate::support::*;

fn with_overridden_review() -> World {
    let world = World::with_builtin("pr-review");
    world.ok("override pr-reviewer mine");
    world
}

#[test]
fn list_shows_each_package_with_what_it_holds() {
    assert_data_eq!(
        shown(&with_overridden_review(), "list"),
        str![[r#"
exit code 0
----- stdout -----
NAME                   KIND             ALWAYS  ON USE
pr-review 2.1.0        project package  ~88
  pr-review-flow       skill            ~37     ~457
  pr-review-responder  agent            ~29     ~123
  pr-reviewer -> mine  agent            ~22     ~244
the project's own                       ~22
  mine                 agent            ~22     ~244

1 package, ~110 tokens. Tokens are estimates: ALWAYS is in every conversation, ON USE when it is called.

"#]]
    );
}

#[test]
fn info_describes_one_package() {
    let world = World::with(&kit_with(&[hook("Stop", "make lint")]));
    assert_data_eq!(
        shown(&world, "info kit"),
        str![[r#"
exit code 0
----- stdout -----
kit 1.0.0
    source  git+file://[ROOT]/kit
 installed  in the project scope
   may use  hook Stop: make lint

NAME      KIND   ALWAYS  ON USE  TOOLS  DESCRIPTION
flow      skill  ~5      ~11            About flow.
reviewer  agent  ~7      ~4      Read   About reviewer.

Tokens are estimates: ALWAYS is in every conversation, ON USE when it is called.

"#]]
    );
}

#[test]
fn why_gives_the_winner_with_its_rule() {
    assert_data_eq!(
        shown(&with_overridden_review(), "why pr-reviewer"),
        str![[r#"
exit code 0
----- stdout -----
agent pr-reviewer -> mine
      rule  override: the project overrides `pr-reviewer`
      file  .claude/agents/mine.md (project scope)
   shadows  pr-review:pr-reviewer in .claude/skills/pr-review/agents/pr-reviewer.md (project scope)

"#]]
    );
}

#[test]
fn override_with_no_name_lists_the_overrides() {
    assert_data_eq!(
        shown(&with_overridden_review(), "override"),
        str![[r#"
exit code 0
----- stdout -----
NAME         USES  WHEN  SCOPE
pr-reviewer  mine        project

"#]]
    );
}

#[test]
fn check_sums_up_a_sound_project() {
    assert_data_eq!(
        shown(&World::with(&kit()), "check"),
        str![[r#"
exit code 0
----- stderr -----
     Checked 1 package, about 12 tokens in every conversation

"#]]
    );
}

#[test]
fn check_points_at_a_problem() {
    let world = World::with(&[skill("flow", "", "Use subagent_type: \"ghost\".")]);
    assert_data_eq!(
        shown(&world, "check"),
        str![[r#"
exit code 1
----- stderr -----
error: `kit` calls the agent `ghost`, which nothing provides
 --> .claude/skills/kit/skills/flow/SKILL.md:5:21
  |
5 | Use subagent_type: "ghost".
  |                     ^^^^^
hint: add `.claude/agents/ghost.md`, or run `skillpm override ghost <AGENT>`
      Failed with 1 error

"#]]
    );
}

#[test]
fn outdated_shows_what_an_update_would_change() {
    assert_data_eq!(
        shown(&with_newer_kit(), "outdated"),
        str![[r#"
exit code 0
----- stdout -----
kit v1.0.0 (c9770f57) -> v1.1.0 (c929355d)
  + skill extra
  ~ agent reviewer
  ~ `.claude-plugin/plugin.json`
  about 12 -> 18 tokens in every conversation
----- stderr -----
    Fetching file://[ROOT]/kit

"#]]
    );
}

#[test]
fn outdated_with_nothing_newer_prints_no_data() {
    assert_data_eq!(
        shown(&World::with(&kit()), "outdated"),
        str![[r#"
exit code 0
----- stderr -----
   Unchanged 1 package, nothing to update

"#]]
    );
}

#[test]
fn trust_lists_each_package_with_its_capabilities() {
    let world = World::with(&kit_with(&[hook("Stop", "make lint")]));
    assert_data_eq!(
        shown(&world, "trust --list"),
        str![[r#"
exit code 0
----- stdout -----
kit: approved
  hook Stop: make lint

"#]]
    );
}

#[test]
fn graph_draws_each_step_with_its_winner() {
    assert_data_eq!(
        with_overridden_review().ok("graph").stdout,
        str![[r#"
skill pr-review:pr-review-flow (`pr-review` ships it)
├── step 1 Find the change (then 2)
├── step 2 Review it (clean → end, findings → 3)
│   └── agent pr-reviewer -> mine (the project overrides `pr-reviewer`)
└── step 3 Answer the findings (then 2, at most 3 visits)
    └── agent pr-review-responder (`pr-review` ships it)

"#]]
    );
}

#[test]
fn graph_can_be_written_for_mermaid() {
    with_overridden_review()
        .ok("graph --format mermaid")
        .stdout_has("flowchart LR")
        .stdout_has("n3([\"mine\"])")
        .stdout_has("n2 -->|\"as pr-reviewer\"| n3");
}
