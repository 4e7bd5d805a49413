//! Each guide of the manual does what it shows. That of vetting is followed in `reviews`.

use std::fs;
use std::path::Path;

use crate::support::guide::Guide;
use crate::support::*;

/// Follows `page` as a new user, who starts in an empty home with git and an API key.
#[track_caller]
fn follow(page: &str, model: &Model) {
    let world = World::new().using(model).at("~/");
    Guide::new(page, &world)
        .with("/home/you", world.root.join("home").display())
        .with_only(&["git", "cat", "mkdir"])
        .follow(|_| {});
}

/// A reviewer that finds the flaw of the guides' example, if the diff in its prompt has it.
fn reviewer() -> Model {
    Model::new(|request| {
        let flaw = "+|    return sum(prices) / len(prices)\n";
        if !request.text().contains(flaw) {
            return call(finish("clean", "Nothing must change."));
        }

        let finding = json!({
            "file": "prices.py",
            "line": 2,
            "severity": "high",
            "title": "An empty list divides by zero",
            "detail": "average([]) returned 0, and now raises ZeroDivisionError.",
        });
        call(finish("findings", "The change drops a guard.").with("findings", [finding]))
    })
}

/// Returns the text of every file below `directory`, joined.
fn text_below(directory: &Path) -> String {
    let mut text = String::new();
    for entry in fs::read_dir(directory).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            text += &text_below(&path);
        } else {
            text += &String::from_utf8_lossy(&fs::read(path).unwrap());
        }
    }
    text
}

#[test]
fn getting_started_leads_from_an_install_to_a_review_by_ones_own_agent() {
    follow("docs/guides/getting-started.md", &reviewer());
}

#[test]
fn a_teammates_clone_gets_the_same_packages() {
    follow("docs/guides/teams.md", &reviewer());
}

#[test]
fn each_kind_of_override_takes_effect() {
    follow("docs/guides/overriding.md", &reviewer());
}

#[test]
fn the_gate_for_ci_stops_a_flawed_change() {
    follow("docs/guides/ci.md", &reviewer());
}

#[test]
fn an_eval_sees_a_rule_come_and_go() {
    let model = Model::new(|request| {
        if request.system().contains("Money is counted in whole cents") {
            say("The price is a float. Count it in cents.")
        } else {
            say("Nothing must change.")
        }
    });
    follow("docs/guides/evals.md", &model);
}

#[test]
fn a_package_is_published_installed_updated_and_yanked() {
    follow("docs/guides/publishing.md", &reviewer());
}

#[test]
fn every_guide_is_followed_by_a_test() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let tests = text_below(&root.join("tests/it"));

    for entry in fs::read_dir(root.join("docs/guides")).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        let is_followed = ["follow", "Guide::new"]
            .iter()
            .any(|function| tests.contains(&format!("{function}(\"docs/guides/{name}\"")));
        assert!(is_followed, "no test follows docs/guides/{name}");
    }
}
