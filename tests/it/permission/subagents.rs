//! Rules on starting a subagent, and what one may do once started.

use crate::support::*;

#[test]
fn a_subagent_gets_no_tool_beyond_its_own_list_or_its_parents_limits() {
    for (frontmatter, flags, offered) in [
        ("tools: Read", "--allowed-tools Bash", &["Read"][..]),
        ("tools:", "--allowed-tools Bash", &[]),
        ("tools: []", "--allowed-tools Bash", &[]),
        (
            "tools: Read, Bash",
            "--permission-mode bypassPermissions --disallowed-tools Bash",
            &["Read"],
        ),
        (
            "tools: Read, Bash",
            "--allowed-tools Bash --tools Agent,Read",
            &["Read"],
        ),
        ("tools: Bash(echo:*)", "--allowed-tools Bash", &["Bash"]),
    ] {
        let model = Model::new(|request| match (&*request.who(), request.turn()) {
            ("main", 0) => call(delegate("child")),
            ("child", 0) => calls([
                bash("touch x"),
                tool("Task", delegate("general-purpose").input),
            ]),
            _ => say("done"),
        });
        let world = World::new().using(&model);
        world
            .own_agent("child", frontmatter, "IDENTITY=child")
            .ok(&format!("run -p go --sandbox off {flags}"));
        assert_eq!(model.first_of("child").tools(), offered, "{frontmatter}");
        assert!(!world.exists("x"), "{frontmatter}");
        // Each of the two agents asks twice, and no third is started.
        assert_eq!(model.requests().len(), 4, "{frontmatter}");
    }
}

#[test]
fn a_rule_on_a_parameter_catches_the_calls_that_give_that_value() {
    let on_opus = delegate("Plan").with("model", "opus");
    let on_haiku = delegate("Plan").with("model", "haiku");
    let with_timeout = bash("true").with("timeout", 5000);
    let all = [on_opus.clone(), on_haiku, with_timeout.clone()];
    let model = Model::new(move |request| match request.turn() {
        0 if request.text().contains("START") => calls(all.clone()),
        _ => say("done"),
    });
    let permissions = json!({"deny": ["Agent(model:op*)"], "ask": ["Bash(timeout:5000)"]});

    World::new()
        .using(&model)
        .write_json(
            ".claude/settings.json",
            &json!({"permissions": permissions}),
        )
        .ok("run -p START --allowed-tools Bash --sandbox off");
    assert_eq!(model.denied(), [on_opus, with_timeout]);
}
