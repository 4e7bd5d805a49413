//! The built-in flows are ordinary skills in Claude Code.

use regex::Regex;

use super::{run_client, trust_project};
use crate::support::*;

/// A model that prints the change, and starts each agent by the name that the skill's text has.
fn following_the_text() -> Model {
    let named = Regex::new(r#"subagent_type: "([^"]+)"`"#).unwrap();
    Model::lenient(move |request| {
        let text = request.text();
        if request.turn() > 0 || !text.contains("## Step 3") {
            return say("done");
        }
        let mut first_calls = vec![bash("git diff --stat --merge-base main")];
        for found in named.captures_iter(&text) {
            first_calls.push(delegate(&found[1]));
        }
        calls(first_calls)
    })
}

#[test]
#[ignore = "needs claude"]
fn each_starts_by_the_command_in_its_readme_and_reaches_its_agents() {
    for (package, agents) in [
        (
            "pr-review",
            &["You review a change", "You answer a review"][..],
        ),
        (
            "full-review",
            &["Leave security to", "Find where untrusted"],
        ),
        (
            "build-loop",
            &["before you plan", "Follow the plan", "You did not write"],
        ),
    ] {
        let world = World::with_builtin(package);
        world.commit(".", &[file("app.py", "x = 1\n")]);
        trust_project(world.write("app.py", "x = 2\n"));
        let readme = world.read(&format!(".claude/skills/{package}/README.md"));
        let (_, rest) = readme.split_once("In Claude Code, it is `").unwrap();

        let model = following_the_text();
        let command = rest.split('`').next().unwrap();
        run_client(&world, &model, &format!("-p {command}"));

        let requests = model.requests();
        let systems: String = requests.iter().map(Request::system).collect();
        for words in agents {
            systems.has(words);
        }
        let texts: String = requests.iter().map(Request::text).collect();
        texts.has("app.py | 2 +-");
    }
}
