//! Packages of unusual shapes, which `real` also holds against Claude Code.

use crate::support::*;

/// A skill's file in `folder`, which calls itself `name`.
pub fn skill_in(folder: &str, name: &str) -> File {
    file(
        &format!("{folder}/SKILL.md"),
        definition(name, "", &format!("BODY-OF-{name}")),
    )
}

/// A skill at the root, with skills and with material beside it.
pub fn suite() -> Files {
    vec![
        skill_in(".", "router"),
        skill_in("review", "review"),
        skill_in("old-review", "review"),
        skill_in("test", "test"),
        skill_in("more/ship", "ship"),
        skill_in("review/sample", "sample"),
        skill_in("tests/fixtures/alpha", "alpha"),
        skill_in("template", "my-skill"),
        skill_in(".codex/skills/review", "review"),
    ]
}

/// A plugin with `commands` in each form of map that Claude Code accepts.
pub fn mapped_commands() -> Files {
    let commands = json!({
        "plain": {"source": "./commands/first.md"},
        "first": {
            "source": "./text/b.md",
            "description": "From the map",
            "argumentHint": "[who]",
            "model": "haiku",
            "allowedTools": ["Bash(touch:*)"],
        },
        "git:inline": {"content": "INLINE $ARGUMENTS", "description": "Inline"},
        "any": {"source": "./folder"},
        "again": {"source": "./skills/flow/SKILL.md"},
        "whole": {"source": "./tool"},
    });
    vec![
        file(
            ".claude-plugin/plugin.json",
            json!({"name": "kit", "commands": commands}),
        ),
        file("commands/first.md", "---\ndescription: Plain\n---\nPLAIN"),
        file("commands/shadowed.md", "x"),
        file(
            "text/b.md",
            "---\ndescription: From the file\nallowed-tools: Bash(mkdir:*)\n---\nMAPPED",
        ),
        file("folder/sub/deep.md", "---\ndescription: Deep\n---\nDEEP"),
        skill_in("tool", "tool"),
        skill("flow", "", "x"),
    ]
}

/// `count` skills with one description.
pub fn described(count: usize, description: &str) -> Files {
    let text = format!("---\ndescription: {description}\n---\nx");
    (0..count)
        .map(|n| file(&format!("skills/s{n:02}/SKILL.md"), &text))
        .collect()
}
