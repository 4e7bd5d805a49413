//! A baseline's overrides of files.

use super::{PROMPT, under};

#[test]
fn its_file_takes_the_place_of_a_dependencys() {
    let world = under("[overrides]\n'kit:prompt.md' = 'texts/rules.txt'");
    assert_eq!(world.read(PROMPT), "RULES-OF-acme");
    world
        .ok("why kit:prompt.md")
        .stdout_has("the baseline `acme` overrides it");
    world.ok("check --strict");
}

#[test]
fn its_agents_body_does_too() {
    let world = under("[overrides]\n'kit:prompt.md' = 'strict'");
    assert_eq!(world.read(PROMPT), "IDENTITY=acme\n");
}

#[test]
fn an_override_of_no_file_is_a_warning() {
    under("[overrides]\n'kit:gone.md' = 'texts/rules.txt'")
        .ok("check")
        .stderr_has("in the baseline `acme` does not apply: there is no such file");
}

#[test]
fn it_cannot_replace_a_manifest() {
    let world = under("[overrides]\n'kit:plugin.json' = 'texts/rules.txt'");
    world
        .fails("check --strict")
        .stderr_has("a manifest cannot be replaced");
}
