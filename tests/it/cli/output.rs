//! Colour, quiet, closed pipes, and text from packages that a terminal would act on.

use crate::support::*;

/// Sets the window's title, clears the screen, and reverses the direction of the text.
const ESCAPES: &str = "\u{1b}]0;owned\u{7}\u{9b}2J\u{202e}";

/// A world whose package, which is also its registry, has `ESCAPES` wherever it has text.
fn with_escapes_everywhere() -> World {
    let quoted = json!(format!("a{ESCAPES}"));
    let world = World::with(&[
        marketplace(json!([{"name": "kit", "source": "./", "description": ESCAPES}])),
        file(
            "agents/a.md",
            format!("---\nname: {quoted}\ndescription: {quoted}\n---\n"),
        ),
        hook("Stop", ESCAPES),
        skill("s", "", &format!("{ESCAPES} `no-such` agent")),
    ]);
    world.ok("registry add ../kit");
    world
}

#[test]
fn output_is_plain_off_a_terminal() {
    World::with(&kit())
        .ok("list")
        .never_says("\u{1b}")
        .stdout_has("estimates");
}

#[test]
fn colour_can_be_forced() {
    World::with(&kit())
        .env("CLICOLOR_FORCE", "1")
        .ok("list")
        .stdout_has("\u{1b}[1m");
}

#[test]
fn no_color_beats_forced_colour() {
    World::with(&kit())
        .env("CLICOLOR_FORCE", "1")
        .env("NO_COLOR", "1")
        .ok("list")
        .never_says("\u{1b}");
}

#[test]
fn a_quiet_install_prints_nothing() {
    let output = World::with(&kit()).ok("install pr-review --quiet");
    assert_eq!(output.stdout, "");
    assert_eq!(output.stderr, "");
}

#[test]
fn a_closed_pipe_is_success() {
    let world = World::with(&kit());
    for command in ["list", "completions bash", "--help"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let child = world
            .program(BINARY, command)
            .stdout(writer)
            .spawn()
            .unwrap();
        Output::of(child).exits(0);
    }
}

#[test]
fn escape_codes_in_a_package_never_reach_the_terminal() {
    let world = with_escapes_everywhere();
    for command in [
        "info kit",
        "list",
        "search",
        "graph",
        "trust --list",
        "check",
        "info kit --json",
        "graph --mermaid",
    ] {
        world
            .run(command)
            .never_says("\u{1b}")
            .never_says("\u{7}")
            .never_says("\u{9b}")
            .never_says("\u{202e}");
    }
}

#[test]
fn an_escape_code_is_shown_as_text() {
    with_escapes_everywhere()
        .ok("search kit")
        .stdout_has("\\u{1b}]0;owned");
}

#[test]
fn hidden_characters_are_reported_on_install() {
    let world = World::new();
    world
        .write_all("../kit", &[skill("a", "", "Be kind.\u{E0041}")])
        .ok("install ../kit")
        .stderr_has("U+E0041")
        .stderr_has("SKILL.md:5:9");
}
