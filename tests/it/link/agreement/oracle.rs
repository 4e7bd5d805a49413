//! What it is for the views of a project to agree.

use std::collections::BTreeSet;

use crate::support::*;

/// Asserts that the installed file of `name` holds, and a run starts, the agent that `why` names.
/// The run also starts those that `why` puts beside it. All have the winner's saved edit.
#[track_caller]
pub(super) fn assert_all_agree_on(world: &World, name: &str) {
    let why = world.ok(&format!("why {name} --json")).json();
    let winner = identity(&why["bound_to"]);

    let installed = format!(".claude/skills/{}.md", name.replace(':', "/agents/"));
    world.read(&installed).has(&format!("IDENTITY={winner}\n"));

    let model = Model::calling(&[delegate(name)]);
    world.using(&model).ok("run -p go");
    let is_edited = world.exists(&format!(
        "skillpm-edits/{}.md.diff",
        winner.replace(':', "/agents/")
    ));
    assert_eq!(!items(&why["edits"]).is_empty(), is_edited);
    for text in [world.read(&installed), model.first_of(&winner).system()] {
        assert_eq!(text.contains("EDITED"), is_edited, "{text}");
    }

    let mut started = model.subagents();
    started.sort();

    // A set, so that an agent which runs twice is a difference.
    let mut expected = BTreeSet::from([winner]);
    for added in items(&why["also"]) {
        expected.insert(identity(&added["bound_to"]));
    }
    assert_eq!(started, Vec::from_iter(expected));
}

/// Asserts that the installed `file` holds, and a run reads, the text that `why` names.
#[track_caller]
pub(super) fn assert_all_agree_on_file(world: &World, file: &str) {
    let why = world.ok(&format!("why {file} --json")).json();
    let text = format!("IDENTITY={}", identity(&why["bound_to"]));

    let installed = format!(".claude/skills/{}", file.replace(':', "/"));
    world.read(&installed).has(&text);

    let model = Model::new(|request| {
        if request.turn() > 0 {
            return say("done");
        }
        let message = request.last_message();
        let (_, rest) = message.split_once("Read <").unwrap();
        call(read_file(rest.split_once('>').unwrap().0))
    });
    let (package, _) = file.split_once(':').unwrap();
    world.using(&model).ok(&format!("run {package}:s"));
    model.result().has(&text);
}

/// The identity of a definition that `why --json` describes.
fn identity(definition: &serde_json::Value) -> String {
    let name = string(&definition["name"]);
    match definition["package"].as_str() {
        Some(package) => format!("{package}:{name}"),
        None => name.to_owned(),
    }
}
