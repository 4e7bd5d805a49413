//! The examples in the README and the manual are run, and their links are followed.

use std::path::Path;

use crate::support::*;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn blocks(page: &str, language: &str) -> Vec<String> {
    let text = std::fs::read_to_string(Path::new(ROOT).join(page)).unwrap();
    text.split(&format!("```{language}\n"))
        .skip(1)
        .map(|rest| rest.split("```").next().unwrap().to_owned())
        .collect()
}

#[test]
fn every_console_example_of_the_readme_works_and_prints_what_it_shows() {
    let model = Model::new(|request| {
        if request.step().as_deref() == Some("2") {
            model::finish("clean", "fine")
        } else {
            say("done")
        }
    });
    let world = World::new().using(&model);
    let examples = blocks("README.md", "console").concat();
    let commands: Vec<_> = examples.split("$ skillpm ").skip(1).collect();
    assert!(commands.len() >= 4);
    for (command, shown) in commands
        .into_iter()
        .map(|example| example.split_once('\n').unwrap())
    {
        let output = world.ok(command);
        shown.lines().fold(&output, |output, line| output.has(line));
    }
}

#[test]
fn the_manuals_links_lead_somewhere() {
    let docs = std::fs::read_dir(Path::new(ROOT).join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let pages = docs.chain(
        ["README.md", "CONTRIBUTING.md", "registry-schema/README.md"]
            .map(|page| Path::new(ROOT).join(page)),
    );
    for page in pages.filter(|page| page.extension().is_some_and(|extension| extension == "md")) {
        let text = std::fs::read_to_string(&page).unwrap();
        for link in text
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split([')', '#']).next())
            .filter(|link| !link.contains("://"))
        {
            assert!(
                page.parent().unwrap().join(link).exists(),
                "{}: {link}",
                page.display()
            );
        }
    }
}
