//! Whole skills, as a model gets them.

use std::sync::Arc;

use super::*;
use crate::formats::definition::Namespace;
use crate::project::trust::Withheld;
use crate::runtime::approval::{Approver, User};
use crate::runtime::permission::PermissionRules;
use crate::runtime::stop::Halt;
use crate::runtime::testing::{Scratch, kit};

/// Renders the skill `s`, which has `source` and one supporting file if `notes` is given.
async fn render(
    scratch: &Scratch,
    source: &str,
    notes: Option<&str>,
    arguments: &str,
) -> Result<String, Halt> {
    let mut files = vec![("skills/s/SKILL.md", source)];
    files.extend(notes.map(|notes| ("skills/s/notes.md", notes)));
    let linked = kit(&files);
    let resolution = linked.resolve(Namespace::Skills, "s", None);

    let workspace = scratch.workspace();
    let inline_shell = InlineShell::On {
        approver: Arc::new(Approver::new(workspace.clone(), User::absent())),
        workspace,
    };
    let renderer = SkillRenderer::new(
        scratch.project.clone(),
        linked,
        scratch.files(),
        Withheld::default(),
        inline_shell,
    );
    let skill_use = SkillUse {
        skill: resolution.winner().unwrap(),
        arguments,
        agent: "main",
        rules: &PermissionRules::default(),
    };
    renderer.render(skill_use).await
}

#[tokio::test]
async fn arguments_follow_a_skill_only_if_it_has_no_place_for_them() {
    for (source, expected) in [
        ("Review $ARGUMENTS.", "Skill `s`\n\nReview 12."),
        ("Review.", "Skill `s`\n\nReview.\n\nARGUMENTS: 12"),
    ] {
        let rendered = render(&Scratch::new(), source, None, "12").await;
        assert_eq!(rendered.unwrap(), expected);
    }
}

#[tokio::test]
async fn the_directory_that_a_skill_is_given_holds_its_files() {
    let scratch = Scratch::new();
    let source = "${CLAUDE_SKILL_DIR}/notes.md";
    let rendered = render(&scratch, source, Some("NOTES"), "").await.unwrap();
    let path = rendered.lines().last().unwrap();
    assert_eq!(std::fs::read_to_string(path).unwrap(), "NOTES");
}

#[cfg(unix)]
#[tokio::test]
async fn an_inline_command_runs_by_the_skills_own_grant() {
    let source = "---\nallowed-tools: Bash(echo:*)\n---\nIt says !`echo $0`.";
    let rendered = render(&Scratch::new(), source, None, "'a; b'").await;
    assert_eq!(rendered.unwrap(), "Skill `s`\n\nIt says a; b.");
}

#[tokio::test]
async fn an_inline_command_that_nothing_approves_fails_the_skill() {
    let halt = render(&Scratch::new(), "!`touch made`", None, "")
        .await
        .unwrap_err();
    let message = halt.error.to_string();
    let expected = "`s` could not run its inline command `touch made`: it needs approval";
    assert!(message.starts_with(expected), "{message}");
}

#[tokio::test]
async fn an_argument_never_becomes_an_inline_command() {
    let rendered = render(&Scratch::new(), "$ARGUMENTS", None, "!`touch made`").await;
    assert_eq!(rendered.unwrap(), "Skill `s`\n\n!`touch made`");
}
