//! Snapshots of the commands that change something. `SNAPSHOTS=overwrite` rewrites them.

use snapbox::{assert_data_eq, str};

use super::{shown, with_newer_kit};
use crate::support::*;

#[test]
fn install_says_what_it_adds() {
    let world = World::new();
    let url = world.commit("../kit", &kit());
    assert_data_eq!(
        shown(&world, &format!("install {url}")),
        str![[r#"
exit code 0
----- stderr -----
    Fetching file://[ROOT]/kit
      Adding kit v1.0.0 (c9770f57): 1 skill, 1 agent
note: Claude Code loads these if you start it at the project's root and trust that folder; in CI, pass `--plugin-dir .claude/skills`
    Finished 1 package installed

"#]]
    );
}

#[test]
fn install_with_nothing_to_do_says_so() {
    assert_data_eq!(
        shown(&World::with(&kit()), "install"),
        str![[r#"
exit code 0
----- stderr -----
   Unchanged 1 package, nothing to change

"#]]
    );
}

#[test]
fn install_without_a_needed_yes_says_what_would_be_allowed() {
    let world = World::with_source(&kit_with(&[hook("Stop", "make lint")]));
    assert_data_eq!(
        shown(&world, "install ../kit"),
        str![[r#"
exit code 1
----- stderr -----
      Adding kit v1.0.0 (../kit): 1 skill, 1 agent
             + hook Stop: make lint
error: `kit` would be allowed to do more, which needs your approval; nothing was changed
  kit: hook Stop: make lint
hint: to approve, run the command again with `--yes`

"#]]
    );
}

#[test]
fn update_says_what_changes() {
    assert_data_eq!(
        shown(&with_newer_kit(), "update"),
        str![[r#"
exit code 0
----- stderr -----
    Fetching file://[ROOT]/kit
    Updating kit v1.0.0 (c9770f57) -> v1.1.0 (c929355d)
             + skill extra
             ~ agent reviewer
             ~ `.claude-plugin/plugin.json`
             about 12 -> 18 tokens in every conversation
    Finished 1 package installed

"#]]
    );
}

#[test]
fn update_prints_its_diff_as_data() {
    assert_data_eq!(
        shown(&with_newer_kit(), "update --diff"),
        str![[r#"
exit code 0
----- stdout -----
--- a/kit/.claude-plugin/plugin.json
+++ b/kit/.claude-plugin/plugin.json
@@ -1 +1 @@
-{"name":"kit","version":"1.0.0"}
/ No newline at end of file
+{"name":"kit","version":"1.1.0"}
/ No newline at end of file
--- a/kit/agents/reviewer.md
+++ b/kit/agents/reviewer.md
@@ -3,4 +3,4 @@
 description: About reviewer.
 tools: Read
 ---
-IDENTITY=plugin
+Review closely.
--- a/kit/skills/extra/SKILL.md
+++ b/kit/skills/extra/SKILL.md
@@ -0,0 +1,5 @@
+---
+name: extra
+description: About extra.
+---
+x
----- stderr -----
    Fetching file://[ROOT]/kit
    Updating kit v1.0.0 (c9770f57) -> v1.1.0 (c929355d)
             + skill extra
             ~ agent reviewer
             ~ `.claude-plugin/plugin.json`
             about 12 -> 18 tokens in every conversation
    Finished 1 package installed

"#]]
    );
}

#[test]
fn remove_says_what_goes() {
    assert_data_eq!(
        shown(&World::with(&kit()), "remove kit"),
        str![[r#"
exit code 0
----- stderr -----
    Removing kit v1.0.0 (c9770f57)
    Finished 1 package removed

"#]]
    );
}

#[test]
fn override_says_which_file_it_creates() {
    assert_data_eq!(
        shown(&World::with(&kit()), "override reviewer mine"),
        str![[r#"
exit code 0
----- stderr -----
    Creating .claude/agents/mine.md from `kit:reviewer`; edit it to make it yours
  Overriding reviewer -> mine
    Finished 5 paths changed
             + .claude/agents/mine.md
             + .claude/skills/skillpm-link
             + .claude/agents/reviewer.md
             + CLAUDE.md
             ~ skillpm.toml

"#]]
    );
}

#[test]
fn trust_says_what_it_approves() {
    let world = World::with(&kit_with(&[hook("Stop", "make lint")]));
    assert_data_eq!(
        shown(&world.as_user("teammate"), "trust"),
        str![[r#"
exit code 0
----- stderr -----
    Fetching file://[ROOT]/kit
    Approved kit
             hook Stop: make lint

"#]]
    );
}

#[test]
fn run_prints_only_the_answer_as_data() {
    let model = Model::calling(&[delegate("reviewer")]);
    let world = World::with(&kit()).using(&model);
    assert_data_eq!(
        shown(&world, "run flow"),
        str![[r#"
exit code 0
----- stdout -----
done
----- stderr -----
             main: Agent reviewer
       Agent reviewer: `kit` ships it (.claude/skills/kit/agents/reviewer.md)
             reviewer: done
    Finished 3 turns, 300 tokens in, 30 out, $0.0009; session [..]
             main: 2 turns, 200 tokens in, 20 out, $0.0006
             reviewer: 1 turn, 100 tokens in, 10 out, $0.0003

"#]]
    );
}
