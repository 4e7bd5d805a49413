//! Tests of real cases: those of the built-in packages, and those that others have published.

use std::path::Path;
use std::process::Command;

use super::builtin;
use crate::base::path::RelPath;
use crate::base::tree::Tree;
use crate::formats::archive::{self, ArchiveEntry};
use crate::formats::eval::{Case, Check, read_suite};

fn git(dir: &Path, args: &[&str]) -> String {
    let output = Command::new("git")
        .args(args)
        .current_dir(dir)
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap())
        .env("GIT_CONFIG_NOSYSTEM", "1")
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// Returns a repository with the case's files staged, and its change applied over them.
fn changed_repository(case: &Case) -> tempfile::TempDir {
    let dir = tempfile::tempdir().unwrap();
    for (path, file) in case.setup.files.iter() {
        fs_err::create_dir_all(path.parent().under(dir.path())).unwrap();
        fs_err::write(path.under(dir.path()), &file.bytes).unwrap();
    }
    git(dir.path(), &["init"]);
    git(dir.path(), &["add", "."]);

    fs_err::write(
        dir.path().join("change.diff"),
        case.setup.change.as_ref().unwrap(),
    )
    .unwrap();
    git(dir.path(), &["apply", "change.diff"]);
    dir
}

/// Returns the numbers of the lines of `file` that are new since it was staged.
fn added_lines(dir: &Path, file: &RelPath) -> Vec<u32> {
    let mut added = Vec::new();
    for line in git(dir, &["diff", "-U0", "--", file.as_str()]).lines() {
        if line.starts_with("@@") {
            let range = line.split(' ').nth(2).unwrap();
            let (first, count) = range.split_once(',').unwrap_or((range, "1"));
            let first: u32 = first.parse().unwrap();
            added.extend(first..first + count.parse::<u32>().unwrap());
        }
    }
    added
}

#[test]
fn each_change_of_pr_review_applies_and_adds_the_lines_that_are_graded() {
    let newest = &builtin::versions("pr-review")[0];
    let suite = read_suite(&builtin::tree("pr-review", newest).unwrap());
    assert!(suite.unreadable.is_empty(), "{:?}", suite.unreadable);

    let mut flawed = 0;
    for case in &suite.cases {
        let repository = changed_repository(case);
        for grader in &case.graders {
            if let Check::Finding { file, lines } = &grader.check {
                let added = added_lines(repository.path(), file);
                assert!(
                    lines.clone().all(|line| added.contains(&line)),
                    "{}: {added:?}",
                    case.name
                );
                flawed += 1;
            }
        }
    }
    assert_eq!((suite.cases.len(), flawed), (15, 10));
}

#[test]
#[ignore = "needs the corpus"]
fn every_case_of_the_corpus_loads() {
    let corpus = std::env::var("SKILLPM_TEST_CORPUS").expect("`SKILLPM_TEST_CORPUS` is not set");
    // Each count is the sum of `jq 'if type == "array" then . else .evals end | length'`.
    for (name, count) in [
        ("avdlee-xcode-disk-cleanup-agent-skill", 24),
        ("coreyhaines31-marketingskills", 297),
        ("samber-cc-skills-golang", 812),
    ] {
        let file = fs_err::File::open(format!("{corpus}/evals/{name}.tar.gz")).unwrap();
        let mut tree = Tree::default();
        for (path, entry) in archive::unpack(flate2::read::GzDecoder::new(file)).unwrap() {
            if let ArchiveEntry::File(file) = entry {
                tree.insert(RelPath::new(&path).unwrap(), file);
            }
        }

        let suite = read_suite(&tree);
        assert!(suite.unreadable.is_empty(), "{:?}", suite.unreadable);
        assert_eq!(suite.cases.len(), count, "{name}");
    }
}
