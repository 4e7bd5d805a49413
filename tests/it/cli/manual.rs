//! The examples in the README are run, and the manual's links are followed.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::*;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Returns the text of the README's `console` blocks, joined.
fn console_examples() -> String {
    let readme = fs::read_to_string(Path::new(ROOT).join("README.md")).unwrap();
    let blocks = readme.split("```console\n").skip(1);
    blocks
        .map(|rest| rest.split_once("```").unwrap().0)
        .collect()
}

/// Returns the path of each page of the manual.
fn pages() -> Vec<PathBuf> {
    let root = Path::new(ROOT);
    let mut pages = Vec::from(
        ["README.md", "CONTRIBUTING.md", "registry-schema/README.md"].map(|page| root.join(page)),
    );
    for directory in ["docs", "docs/guides", "docs/reference"] {
        for entry in fs::read_dir(root.join(directory)).unwrap() {
            pages.push(entry.unwrap().path());
        }
    }
    pages.retain(|page| page.extension().is_some_and(|extension| extension == "md"));
    pages
}

#[test]
fn every_console_example_of_the_readme_prints_what_it_shows() {
    let model = Model::new(|request| match request.step().as_deref() {
        Some("2") => call(finish("clean", "fine")),
        _ => say("done"),
    });
    let world = World::new().using(&model);
    let text = console_examples();
    let examples: Vec<_> = text.split("$ skillpm ").skip(1).collect();
    assert!(examples.len() >= 4, "{examples:?}");

    for example in examples {
        let (command, shown) = example.split_once('\n').unwrap();
        // An example shows a terminal, where the two streams are one.
        let both_streams = world.ok(command).to_string();
        for line in shown.lines() {
            both_streams.has(line);
        }
    }
}

#[test]
fn the_manuals_links_lead_somewhere() {
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        for rest in text.split("](").skip(1) {
            let link = rest.split([')', '#']).next().unwrap();
            if !link.contains("://") {
                let target = page.parent().unwrap().join(link);
                assert!(target.exists(), "{}: {link}", page.display());
            }
        }
    }
}

#[test]
#[cfg(unix)]
fn with_no_model_to_be_had_the_quickstart_ends_on_the_plan() {
    let world = World::new()
        .env("SKILLPM", BINARY)
        .env("MODEL_DIR", "/dev/null/nowhere");
    world
        .run_program(format!("{ROOT}/examples/quickstart.sh"), "")
        .exits(0)
        .stdout_has("pr-reviewer -> custom-pr-reviewer")
        .stdout_has("Set ANTHROPIC_API_KEY");
}
