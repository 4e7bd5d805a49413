//! Every skill and command of the corpus, started in Claude Code and in `skillpm run`.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Stdio};

use super::{offline, trust_project};
use crate::real::corpus::{expected, unpack};
use crate::support::*;

/// How many packages share a project. Every start reads them all, so more would only cost time.
const PACKAGES_IN_A_PROJECT: usize = 13;

/// How many definitions had each fate or warning, in words.
type Tally = BTreeMap<String, usize>;

#[test]
#[ignore = "needs claude and the corpus"]
fn all_that_starts_in_the_client_starts_here_as_the_dry_run_foretold() {
    let mut tally = Tally::new();
    let mut faults = Vec::new();
    for (repository, packages) in expected() {
        let packages: Vec<_> = packages.into_iter().collect();
        let upstream = World::new();
        let url = unpack(&upstream, &repository);

        for group in packages.chunks(PACKAGES_IN_A_PROJECT) {
            let names = skills_and_commands(group);
            if names.is_empty() {
                continue;
            }
            let mut choice = "--all".to_owned();
            if group.len() < packages.len() {
                let flags = group.iter().map(|(name, _)| format!("--plugin {name} "));
                choice = flags.collect();
            }
            let world = project_with(&format!("{url} {choice}"));
            faults.extend(sweep(&world, &names, &mut tally));
        }
    }

    println!("{tally:#?}");
    assert_eq!(faults, NONE);
    assert!(tally["client: true, skillpm: starts"] > 400, "{tally:#?}");
}

/// Returns the qualified name of each skill and command that `packages` are expected to have.
fn skills_and_commands(packages: &[(String, Value)]) -> Vec<String> {
    let mut names = Vec::new();
    for (package, contents) in packages {
        for kind in ["skills", "commands"] {
            for name in strings(&contents[kind]) {
                names.push(format!("{package}:{name}"));
            }
        }
    }
    names
}

/// Returns a repository that has installed `spec`, and in which no hook or server is started.
fn project_with(spec: &str) -> World {
    let world = World::new();
    world.commit(".", &[file("README.md", "A project.\n")]);
    world.ok(&format!("install {spec} --yes"));
    trust_project(&world);
    world.write_json(
        "~/.claude/settings.json",
        &json!({"disableAllHooks": true, "allowedMcpServers": []}),
    );
    world
}

/// Starts each of `names` in both programs, and returns a line for each fault.
fn sweep(world: &World, names: &[String], tally: &mut Tally) -> Vec<String> {
    let mut client = Client::start(world);
    let mut faults = Vec::new();
    for name in names {
        let starts_in_client = client.starts(name);
        let model = Model::saying("done");
        let world = world.using(&model);
        let dry_run = world.run(&format!("run '{name}' --dry-run --json")).json();
        let foretold = messages(items(&dry_run["diagnostics"]));
        let said = diagnostics_of_run(&world, name);

        let mut fate = "starts";
        if model.requests().is_empty() {
            fate = string(&find(&said, "severity", "error")["code"]);
        }
        if starts_in_client && !matches!(fate, "starts" | "unbound-name") {
            faults.push(format!("`{name}` starts only in the client: {said:?}"));
        }
        // That is an inline command's own failure, and a dry run starts none.
        if fate != "tool-failed" {
            for unforetold in messages(&said).difference(&foretold) {
                faults.push(format!("`{name}`: the dry run did not say: {unforetold}"));
            }
        }
        for warning in foretold {
            *tally.entry(format!("warning: {warning}")).or_default() += 1;
        }

        let key = format!("client: {starts_in_client}, skillpm: {fate}");
        *tally.entry(key).or_default() += 1;
    }
    client.finish();
    faults
}

/// Runs `name`, and returns its notices and its errors.
fn diagnostics_of_run(world: &World, name: &str) -> Vec<Value> {
    let output = world.run(&format!("run '{name}' --output-format stream-json"));
    let mut diagnostics = Vec::new();
    for line in output.json_lines() {
        if line["subtype"] == "notice" {
            diagnostics.push(line["notice"].clone());
        } else if line["type"] == "result" {
            diagnostics.extend_from_slice(items(&line["diagnostics"]));
        }
    }
    diagnostics
}

/// Returns the message of each warning and error.
fn messages(diagnostics: &[Value]) -> BTreeSet<&str> {
    diagnostics
        .iter()
        .filter(|diagnostic| diagnostic["severity"] != "note")
        .map(|diagnostic| string(&diagnostic["message"]))
        .collect()
}

/// One session of Claude Code that is given prompt after prompt, since starting it is slow.
struct Client {
    child: Child,
    events: Lines<BufReader<ChildStdout>>,
    /// Gets a message for each request to the model.
    requests: std::sync::mpsc::Receiver<()>,
    _model: Model,
}

impl Client {
    fn start(world: &World) -> Self {
        let (sender, requests) = std::sync::mpsc::channel();
        let model = Model::lenient(move |_| {
            sender.send(()).unwrap();
            say("done")
        });
        let arguments = "-p --input-format stream-json --output-format stream-json --verbose";
        let mut command = offline(world, &model).program("claude", arguments);
        command.stdin(Stdio::piped()).stderr(Stdio::inherit());

        let mut child = command.spawn().unwrap();
        let events = BufReader::new(child.stdout.take().unwrap()).lines();
        Self {
            child,
            events,
            requests,
            _model: model,
        }
    }

    /// Returns whether `/NAME` is known, and reaches the model.
    fn starts(&mut self, name: &str) -> bool {
        let events = self.send(&format!("/{name}"));
        let reached_model = self.requests.try_iter().count() > 0;
        self.send("/clear");

        let known = &find(&events, "subtype", "init")["slash_commands"];
        reached_model && strings(known).contains(&name)
    }

    /// Sends `prompt`, and returns the events up to its result.
    fn send(&mut self, prompt: &str) -> Vec<Value> {
        let message = json!({"type": "user", "message": {"role": "user", "content": prompt}});
        writeln!(self.child.stdin.as_mut().unwrap(), "{message}").unwrap();

        let mut events = Vec::new();
        loop {
            let line = self.events.next().expect("the client has ended").unwrap();
            let event: Value = serde_json::from_str(&line).unwrap();
            if event["type"] == "result" {
                return events;
            }
            events.push(event);
        }
    }

    /// Closes the client's input, and waits for it to end.
    fn finish(mut self) {
        self.child.wait().unwrap();
    }
}
