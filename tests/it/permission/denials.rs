//! What a denial says.

use crate::support::*;

/// Makes `call` with `flags`, and returns its result.
fn result_with(call: &Call, flags: &str) -> String {
    let model = Model::calling(std::slice::from_ref(call));
    World::new()
        .using(&model)
        .write("a.txt", "INSIDE")
        .write("../a (1), [b]", "OUTSIDE")
        .ok(&format!("run -p go --sandbox off {flags}"));
    model.result()
}

/// Returns the flag that `denial` names.
fn flag_in(denial: &str) -> &str {
    let start = denial.find("--allowed-tools").expect(denial);
    let end = denial.find("` would allow it").expect(denial);
    &denial[start..end]
}

#[test]
fn the_flag_that_a_denial_names_allows_the_call() {
    for (line, expected) in [
        ("mkdir d | awk 1 && touch x", "'Bash(awk 1),Bash(touch x)'"),
        ("cat a.txt | tee 'b, c' | tail -1", "Bash(tee 'b, c')"),
        ("touch 'a) b'", "'Bash(touch:*)'"),
        ("chmod +x ./*.txt", "'Bash(chmod:*)'"),
        ("cat '../a (1), [b]'", "Bash(cat '../a (1), [b]')"),
        ("echo $HOME", "--allowed-tools Bash"),
    ] {
        let granted = "--allowed-tools 'Bash(mkdir:*)'";
        let denial = result_with(&bash(line), granted);
        let flag = flag_in(&denial);
        flag.has(expected);
        result_with(&bash(line), &format!("{granted} {flag}")).lacks("Permission denied");
    }
}

#[test]
fn the_flag_for_a_redirection_or_a_file_tool_allows_the_call() {
    let world = World::new();
    world.write("../a (1), [b]", "OUTSIDE");
    for call in [
        bash("ls > out"),
        write_file("made", ""),
        read_file("../a (1), [b]"),
    ] {
        let model = Model::calling(&[call]);
        let run = "run -p go --sandbox off --permission-mode dontAsk";
        world.using(&model).ok(run);
        world
            .using(&model)
            .ok(&format!("{run} {}", flag_in(&model.result())));
        assert_eq!(model.denied(), []);
    }
}

#[test]
fn no_flag_is_named_where_none_would_help() {
    result_with(&bash("touch skillpm.toml"), "")
        .has("it changes a protected file")
        .lacks("--allowed-tools");
}

#[test]
fn a_denial_says_what_is_wrong_and_what_the_model_may_run() {
    result_with(&bash("ls | sort -o x"), "--allowed-tools 'Bash(make:*)'")
        .has("no rule allows `sort -o x`, and its option `-o` is not known to be harmless")
        .has("You may run commands that only read")
        .has("commands that match `make:*`");
}
