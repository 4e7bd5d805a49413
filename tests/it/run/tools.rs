//! The built-in tools, one call at a time.

use crate::support::http::{self, Response};
use crate::support::*;

/// Runs one call in `world` with nothing in its way, and returns its result.
fn run_call(world: &World, call: Call) -> String {
    let model = Model::calling(&[call]);
    world.using(&model).ok(RUN_UNGUARDED);
    model.result()
}

fn with_two_files() -> World {
    let world = World::new();
    world
        .write("dos.txt", "a\r\nb\r\n")
        .write("src/new.txt", "one\ntwo\n");
    world
}

#[test]
fn write_makes_the_folders_above_its_file() {
    let world = World::new();
    run_call(&world, write_file("src/new.txt", "one\ntwo\n"));
    assert_eq!(world.read("src/new.txt"), "one\ntwo\n");
}

#[test]
fn a_call_sees_what_the_call_before_it_wrote() {
    let model = Model::calling(&[write_file("new.txt", "FRESH"), read_file("new.txt")]);
    World::new().using(&model).ok(RUN_UNGUARDED);
    model.result_of(&read_file("new.txt")).has("FRESH");
}

#[test]
fn edit_keeps_a_files_line_endings() {
    let world = with_two_files();
    run_call(&world, edit_file("dos.txt", "a\nb", "a\nc"));
    assert_eq!(world.read("dos.txt"), "a\r\nc\r\n");
}

#[test]
fn a_missing_argument_is_named() {
    let incomplete = tool("Edit", json!({"file_path": "dos.txt"}));
    run_call(&with_two_files(), incomplete).has("`old_string` is required");
}

#[test]
fn read_numbers_the_lines_from_its_offset() {
    let from_line_two = read_file("src/new.txt").with("offset", 2);
    assert_eq!(run_call(&with_two_files(), from_line_two), "2\ttwo\n");
}

#[test]
fn glob_lists_the_matching_paths() {
    let result = run_call(&with_two_files(), glob("**/*.txt"));
    assert_eq!(result, "dos.txt\nsrc/new.txt");
}

#[test]
fn grep_gives_each_matching_line_with_its_place() {
    let in_any_case = grep("TWO").with("-i", true);
    assert_eq!(
        run_call(&with_two_files(), in_any_case),
        "src/new.txt:2:two"
    );
}

#[test]
fn bash_reports_a_failures_exit_code() {
    assert_eq!(
        run_call(&World::new(), bash("echo WHY; exit 3")),
        "Exit code 3.\nWHY\n"
    );
}

#[test]
fn bash_cuts_long_output_but_not_the_exit_code() {
    let result = run_call(&World::new(), bash("yes | head -c 3000000; exit 3"));
    result.has("truncated").has("Exit code 3.");
    assert!(result.len() < 50_000, "{} bytes", result.len());
}

#[test]
fn web_fetch_gives_a_pages_text_without_its_scripts() {
    let page = "<h1>Title</h1><script>x()</script>";
    let url = http::serve(move |_| Response::new(200, page).header("content-type", "text/html"));
    let fetch = tool("WebFetch", json!({"url": url, "prompt": "x"}));
    run_call(&World::new(), fetch).has("Title").lacks("x()");
}

#[test]
fn todo_write_repeats_what_is_left_to_do() {
    let todos = json!([
        {"content": "plan", "status": "completed", "activeForm": "x"},
        {"content": "build", "status": "pending", "activeForm": "x"},
    ]);
    let result = run_call(&World::new(), tool("TodoWrite", json!({"todos": todos})));
    assert_eq!(result, "Noted. Left to do: build");
}
