//! Files as people really save them give the same result as clean ones.

use crate::support::*;

/// Turns a clean text into the bytes that an editor would save.
type Saver = fn(&str) -> Vec<u8>;

const SAVERS: [(&str, Saver); 6] = [
    ("a byte-order mark", |text| format!("\u{feff}{text}").into()),
    ("CRLF", |text| text.replace('\n', "\r\n").into()),
    ("both, with no final newline", |text| {
        format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n")).into()
    }),
    ("blank lines first", |text| format!("\n\n{text}").into()),
    ("tabs", |text| {
        text.replace(": ", ":\t")
            .replace(" = ", "\t=\t")
            .replace("\n  ", "\n\t")
            .into()
    }),
    ("spaces at line ends", |text| {
        text.replace('\n', "  \n").into()
    }),
];

/// A package with a slot, and with names that are not ASCII.
fn package_files() -> Files {
    vec![
        file(
            ".claude-plugin/plugin.json",
            "{\n  \"name\": \"kit\",\n  \"version\": \"1.0.0\"\n}\n",
        ),
        file("skillpm.toml", "[slots.judge]\ndescription = \"Judges\"\n"),
        skill("確認", "context: fork\nagent: judge", "本文"),
        agent("審査", "tools:\n  - Read\n  - Grep", "本文"),
    ]
}

/// Saves `files` as a package, and a project that uses it, with `save`. Returns what skillpm
/// understood.
fn understanding(files: &[File], save: Saver) -> Value {
    let world = World::new();
    let entries = marketplace(json!([{"name": "kit", "source": "./kit"}]));
    for (path, text) in below("kit", files).into_iter().chain([entries]) {
        world.write(&format!("../market/{path}"), save(&text));
    }
    let url = world.commit("../market", &[]);

    let manifest = format!("# ours\n[dependencies]\nkit = {{ git = \"{url}\" }}\n");
    world
        .write("skillpm.toml", save(&manifest))
        .write(
            ".claude/agents/mine.md",
            save(&definition("mine", "tools: Read", "x")),
        )
        .write("CLAUDE.md", save("- judge -> mine\n\nKEPT\n"));
    world.ok("import");
    world.ok("check");
    world.read("CLAUDE.md").has("KEPT");
    world.read("skillpm.toml").has("# ours");

    let info = world.ok("info kit --json").json();
    let definitions: Value = items(&info["definitions"]).iter().map(meaning_of).collect();
    json!({"version": info["version"], "slots": info["slots"], "definitions": definitions})
}

/// Returns the fields of a definition that do not depend on how its file was saved.
fn meaning_of(definition: &Value) -> Value {
    let fields = ["name", "kind", "description", "tools"].into_iter();
    fields
        .map(|field| (field, definition[field].clone()))
        .collect()
}

fn clean_understanding() -> Value {
    understanding(&package_files(), |text| text.into())
}

#[test]
fn clean_files_are_understood() {
    let clean = clean_understanding();
    assert_eq!(only(&clean["slots"])["bound_to"], "mine");
    assert_eq!(
        *named(&clean["definitions"], "審査"),
        json!({"name": "審査", "kind": "agent", "description": "About 審査.", "tools": ["Read", "Grep"]})
    );
}

#[test]
fn however_the_files_are_saved_they_mean_the_same() {
    let clean = clean_understanding();
    for (name, save) in SAVERS {
        assert_eq!(understanding(&package_files(), save), clean, "{name}");
    }
}

#[test]
fn file_names_mean_the_same_in_any_letter_case() {
    let mut files = package_files();
    for (path, _) in &mut files {
        *path = path
            .replace("SKILL.md", "skill.md")
            .replace("agents/", "Agents/")
            .replace("plugin.json", "Plugin.json")
            .replace("審査.md", "審査.MD");
    }
    assert_eq!(
        understanding(&files, |text| text.into()),
        clean_understanding()
    );
}

#[test]
fn a_file_in_utf_16_with_its_mark_is_read() {
    let text = format!("\u{feff}{}", definition("wide", "tools: Read", "x"));
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let world = World::new();
    world
        .write("../kit/agents/wide.md", utf16)
        .ok("install ../kit");
    world
        .read(".claude/skills/kit/agents/wide.md")
        .has("tools: Read");
}
