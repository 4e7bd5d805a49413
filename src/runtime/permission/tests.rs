//! What gets past a rule, as tables.

use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;

use serde_json::Value;

use super::*;

fn path_policy() -> PathPolicy {
    PathPolicy {
        root: "/p".into(),
        current_dir: CurrentDir::default(),
        home: "/h".into(),
        package_data: "/state/data".into(),
        hand_over: "/state/hand-over".into(),
        readable: vec!["/cache".into()],
        protected: ProtectedPaths::found_by(|| vec!["/p/skillpm.toml".into(), "/state".into()]),
        additional: Vec::new(),
        isolation: None,
        // There is no such directory, so no command of git is known to only read.
        environment: ShellEnvironment {
            search_path: Vec::new(),
            has_cd_path: false,
            git: Arc::new(|directory| Command::new(directory.join("git"))),
        },
    }
}

fn rules(written: &[&str]) -> Vec<PermissionRule> {
    written
        .iter()
        .map(|rule| PermissionRule::parse(rule).unwrap())
        .collect()
}

fn judge(rules: &PermissionRules, tool: &str, action: &ToolAction) -> RuleVerdict {
    rules.judge(&CallToJudge::new(
        tool,
        action,
        &Value::Null,
        &path_policy(),
    ))
}

fn shell(rules: &PermissionRules, line: &str) -> RuleVerdict {
    judge(rules, "Bash", &ToolAction::Shell(line.to_owned()))
}

#[test]
fn an_allow_rule_covers_a_line_only_if_it_covers_every_command_plainly() {
    let rules = PermissionRules {
        allow: rules(&["Bash(git diff:*)", "Bash(wc *)"]),
        ..PermissionRules::default()
    };
    for line in [
        "git diff",
        "git  diff 'a b' HEAD~1 main...@{u}",
        "git diff | wc -l && git diff 2>&1",
        "git diff 2>/dev/null # c",
        "git diff a\\ b 説明.md \"c\\ d\"",
        "git diff \\\n  a",
        "git diff src/*.rs ./*.md '*.py' \\*.go",
        "git diff --cached -- *.rs",
        "git diff --relative=s*",
        "wc -l *",
    ] {
        assert_eq!(shell(&rules, line), RuleVerdict::Allow, "{line}");
    }
    for line in [
        "git diff; rm x",
        "git diff && rm x",
        "git diff || rm x",
        "git diff | sh",
        "git diff & rm x",
        "git diff\nrm x",
        "git diff > x",
        "git diff >> x",
        "git diff >& x",
        "git diff < /etc/passwd",
        "git diff $(rm x)",
        "git diff `rm x`",
        "git diff \"$(rm x)\"",
        "git diff <(rm x)",
        "git diff $X",
        "GIT_EXTERNAL_DIFF=rm git diff",
        "(git diff)",
        "git difftool",
        "git diff --output=x",
        "git diff --outp x",
        "git diff --out{put,}=x",
        "git diff 2>/dev/null --output=x",
        "git diff /dev/null /etc/passwd",
        "git diff *.rs",
        "git diff ?-output=x",
        "git diff [-]-output=x",
        "git diff --outpu[t]=x",
        "git diff -S -- *.rs",
        "git diff a .?/x",
        "git diff 'open",
        "git diff\rrm x",
        "git diff \\ #&rm x",
        "\\\r\u{e000}",
        "git diff \n\\rm x",
        "git diff {\u{10ffff}; rm x",
        "git diff <<E\n`rm x`\nE",
        "",
    ] {
        assert_eq!(shell(&rules, line), RuleVerdict::Ask, "{line:?}");
    }
}

#[test]
fn a_deny_rule_holds_however_the_command_is_dressed_up() {
    let rules = PermissionRules {
        mode: PermissionMode::BypassPermissions,
        deny: rules(&["Bash(rm:*)", "Bash(git push:*)", "Read(.env)"]),
        ..PermissionRules::default()
    };
    for line in [
        "rm x",
        "ls; rm x",
        "ls && rm x",
        "ls | rm x",
        "echo $(rm x)",
        "echo `rm x`",
        "(rm x)",
        "if ls; then rm x; fi",
        "/bin/rm x",
        "'rm' x",
        "r\\m x",
        "r''m x",
        "r\\\nm x",
        "A=1 rm x",
        "env A=1 rm x",
        "ls | xargs rm",
        "sh -c 'rm x'",
        "sudo bash -lc \"rm x\"",
        "eval rm x",
        "echo rm x | sh",
        "$X x",
        "{rm,x}",
        "ls \n\\rm x",
        "/bin/r? x",
        "find . -exec rm {} +",
        "git -C . push",
        "git $X",
        "git pu?h",
        "git -C . *",
        "/bin/r[m] x",
        "env /bin/r? x",
        "env /bin/ba?h -c x",
        "eval ls *",
        "git >/dev/null push",
        "cat <<E\n`rm x`\nE",
        "cat .env",
        "cat < sub/.env",
        "git show HEAD:.env",
        "git --no-pager -c a=b push",
        "git submodule foreach git push",
        "timeout 5 $X",
        "sudo -u me $X",
        "flock lock sh -c 'rm x'",
        "bash -cx 'rm x'",
        "bash /dev/stdin",
        "bash -s x",
        "bash rm",
        "bash <<'E'\nrm x\nE",
        "git \"$(cat <<'E'\npush\nE\n)\"",
        "echo \"$(cat <<'E'\nE)\"; rm x; \"$(\nE\n)\"",
        "# <<'E'\nrm x\nE",
        "echo '<<\"E\"\n'; rm x; '\nE\n'",
    ] {
        assert!(
            matches!(shell(&rules, line), RuleVerdict::Deny(_)),
            "{line:?}"
        );
    }
    for line in [
        "echo rm x",
        "git status > out",
        "rmdir x",
        "bash -e build.sh \"$X\"",
        ". .venv/bin/activate && pytest",
        "git stash push",
        "git log --grep push",
        "git commit -m \"$X\"",
        "git -C \"$X\" status",
        "git commit -m \"$(cat <<'E'\nDon't `rm` or\n$(git push)\nE\n)\"",
        "python3 - <<'E'\nrm x\nE",
        "timeout 60 make $X",
        "find \"$X\" -name sh",
        "ls | xargs grep \"$X\"",
        "command -v bash",
        "git add *",
        "[ -f x ]",
        "find . -name '*.rs'",
        "for f in a b; do echo $f; done",
    ] {
        assert_eq!(shell(&rules, line), RuleVerdict::Allow, "{line}");
    }
}

#[test]
fn files_need_approval_by_where_they_are() {
    let verdict = |mode, tool, action: fn(PathBuf) -> ToolAction, path: &str| {
        let rules = PermissionRules {
            mode,
            ..PermissionRules::default()
        };
        judge(&rules, tool, &action(path.into()))
    };
    for (path, expected) in [
        ("/p/a", RuleVerdict::Allow),
        ("/cache/a", RuleVerdict::Allow),
        ("/p/../etc/a", RuleVerdict::Ask),
        ("/pa", RuleVerdict::Ask),
    ] {
        assert_eq!(
            verdict(PermissionMode::Default, "Read", ToolAction::Read, path),
            expected,
            "{path}"
        );
    }
    for (mode, path, expected) in [
        (PermissionMode::Default, "/p/a", RuleVerdict::Ask),
        (
            PermissionMode::Default,
            "/state/hand-over/a",
            RuleVerdict::Allow,
        ),
        (PermissionMode::AcceptEdits, "/p/a", RuleVerdict::Allow),
        (PermissionMode::AcceptEdits, "/h/a", RuleVerdict::Ask),
        (
            PermissionMode::BypassPermissions,
            "/p/.Claude/agents/a.md",
            RuleVerdict::Ask,
        ),
        (
            PermissionMode::BypassPermissions,
            "/p/x/../skillpm.toml",
            RuleVerdict::Ask,
        ),
        (
            PermissionMode::BypassPermissions,
            "/p/.git/hooks/a",
            RuleVerdict::Ask,
        ),
    ] {
        assert_eq!(
            verdict(mode, "Write", ToolAction::Write, path),
            expected,
            "{mode:?} {path}"
        );
    }
    assert_eq!(
        shell(
            &PermissionRules {
                mode: PermissionMode::BypassPermissions,
                ..PermissionRules::default()
            },
            "echo x > skillpm.toml"
        ),
        RuleVerdict::Ask
    );
}

#[test]
fn a_protected_file_may_be_read_by_a_command_and_not_written() {
    let rules = PermissionRules {
        mode: PermissionMode::BypassPermissions,
        ..PermissionRules::default()
    };
    for line in [
        "cp .claude/a b",
        "sed -n 1p .claude/a",
        "cd .claude && cat a",
    ] {
        assert_eq!(shell(&rules, line), RuleVerdict::Allow, "{line}");
    }
    for line in [
        "cp b .claude/a",
        "cp -t .claude b",
        "sed -ni 1p .claude/a",
        "cd .git && touch a",
    ] {
        assert_eq!(shell(&rules, line), RuleVerdict::Ask, "{line}");
    }
}

#[test]
fn find_is_approved_only_to_look() {
    let rules = PermissionRules {
        allow: rules(&["Bash(find:*)"]),
        ..PermissionRules::default()
    };
    assert_eq!(shell(&rules, "find . -name a"), RuleVerdict::Allow);
    for line in ["find . -exec touch a ';'", "find . -delete"] {
        assert_eq!(shell(&rules, line), RuleVerdict::Ask, "{line}");
    }
}

#[test]
fn a_path_rule_may_go_up_or_be_no_glob() {
    let rules = PermissionRules {
        deny: rules(&["Read(../sibling/**)", "Read(./a[b)"]),
        ..PermissionRules::default()
    };
    for path in ["/sibling/key", "/p/../sibling/key", "/p/a[b"] {
        assert!(
            matches!(
                judge(&rules, "Read", &ToolAction::Read(path.into())),
                RuleVerdict::Deny(_)
            ),
            "{path}"
        );
    }
}

#[test]
fn dots_in_a_denied_path_mean_what_they_do_in_any_path() {
    for (rule, path) in [
        ("Read(.)", "/p/a/b"),
        ("Read(./)", "/p/a/b"),
        ("Read(..)", "/sibling/key"),
        ("Read(./../)", "/sibling/key"),
        ("Read(../../..)", "/sibling/key"),
        ("Read(/.)", "/p/key"),
        ("Read(~/..)", "/home/other/key"),
        ("Read(src/.)", "/p/src/key"),
        ("Read(src/..)", "/p/key"),
        ("Read(src/./key)", "/p/src/key"),
        ("Read(src//key)", "/p/src/key"),
        ("Read(src/../../sibling)", "/sibling/key"),
    ] {
        let rules = PermissionRules {
            deny: rules(&[rule]),
            ..PermissionRules::default()
        };
        let verdict = judge(&rules, "Read", &ToolAction::Read(path.into()));
        assert!(matches!(verdict, RuleVerdict::Deny(_)), "{rule}");
    }
}

#[test]
fn an_allowed_path_that_climbs_past_the_top_approves_nothing() {
    for (rule, expected) in [
        ("Read(../sibling/**)", RuleVerdict::Allow),
        ("Read(../../sibling/**)", RuleVerdict::Ask),
    ] {
        let rules = PermissionRules {
            allow: rules(&[rule]),
            ..PermissionRules::default()
        };
        let verdict = judge(&rules, "Read", &ToolAction::Read("/sibling/key".into()));
        assert_eq!(verdict, expected, "{rule}");
    }
}

#[test]
fn dots_in_a_denied_path_deny_nothing_beside_it() {
    let rules = PermissionRules {
        deny: rules(&["Read(src/.)", "Read(docs/../src/./key)"]),
        ..PermissionRules::default()
    };
    let verdict = judge(&rules, "Read", &ToolAction::Read("/p/docs/key".into()));
    assert_eq!(verdict, RuleVerdict::Allow);
}

proptest::proptest! {
    #![proptest_config(crate::properties::seeded(300))]

    #[test]
    fn a_rule_that_parses_reads_back_from_its_own_spelling(
        written in crate::properties::soup("Bash|Read|mcp__a|(|)|(|)|*|:*| |git diff|/|**|~/|,|'|\\|[|{"),
        line in crate::properties::soup("git| |diff|'|\"|$(|)|;|>|\n|*|sudo |bash -c "),
    ) {
        let rules = PermissionRules { deny: PermissionRule::denials(std::slice::from_ref(&written)), ..PermissionRules::default() };
        proptest::prop_assert!(rules.deny.iter().all(|rule| !rule.covers_all_of("Bash")) || shell(&rules, &line) != RuleVerdict::Allow);
        shell(&rules, &line);
        judge(&rules, "Read", &ToolAction::Read(line.into()));
        if let Ok(rule) = PermissionRule::parse(&written) {
            proptest::prop_assert_eq!(PermissionRule::parse(&rule.to_string()).unwrap().to_string(), rule.to_string());
        }
    }

    #[test]
    fn no_text_around_a_command_gets_it_past_a_rule(
        pieces in proptest::collection::vec(proptest::sample::select(&[";", "&&", "|", "\n", " ", "$(", ")", "`", "'", "\"", "\\", "#", ">", "<", "{", "}", "ls", "é", "&", "\t", "(", "=", "$", "!", "*", "[", "2"][..]), 0..8),
        rule in ".{0,20}",
    ) {
        let rules = PermissionRules { allow: rules(&["Bash(ls:*)"]), deny: PermissionRule::grants(&[rule]), ..PermissionRules::default() };
        let line = format!("ls {}touch mark", pieces.concat());
        if shell(&rules, &line) == RuleVerdict::Allow && cfg!(unix) {
            // Bash itself is the judge of what an allowed line does.
            let folder = tempfile::tempdir().unwrap();
            Command::new("bash").args(["-c", &line]).current_dir(&folder).output().unwrap();
            proptest::prop_assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 0, "{:?}", line);
        }
    }
}
