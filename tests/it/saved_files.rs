//! Files as people really save them give the same result as clean ones.

use crate::support::*;

type Saver = fn(&str) -> Vec<u8>;

const SAVERS: [(&str, Saver); 6] = [
    ("a byte-order mark", |text| format!("\u{feff}{text}").into()),
    ("CRLF", |text| text.replace('\n', "\r\n").into()),
    ("both, with no final newline", |text| {
        format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n")).into()
    }),
    ("blank lines first", |text| format!("\n\n{text}").into()),
    ("tabs", |text| text.replace(": ", ":\t").replace(" = ", "\t=\t").replace("\n  ", "\n\t").into()),
    ("spaces at line ends", |text| text.replace('\n', "  \n").into()),
];

/// What skillpm understood of a project and of the package in it.
fn understanding(save: Saver, rename: fn(&str) -> String) -> Value {
    let world = World::new();
    let files = [
        marketplace(json!([{"name": "kit", "source": "./kit"}])),
        file("kit/.claude-plugin/plugin.json", "{\n  \"name\": \"kit\",\n  \"version\": \"1.0.0\"\n}\n"),
        file("kit/skillpm.toml", "[slots.judge]\ndescription = \"Judges\"\n"),
        file("kit/skills/確認/SKILL.md", agent_text("確認", "context: fork\nagent: judge", "本文")),
        file("kit/agents/審査.md", agent_text("審査", "tools:\n  - Read\n  - Grep", "本文")),
    ];
    for (path, text) in files {
        world.write(
            &format!("../market/{}", if path.starts_with("kit/") { rename(&path) } else { path }),
            save(&text),
        );
    }
    let url = world.commit("../market", &[]);
    world.write("skillpm.toml", save(&format!("# ours\n[dependencies]\nkit = {{ git = \"{url}\" }}\n")));
    world
        .write(".claude/agents/mine.md", save(&agent_text("mine", "tools: Read", "x")))
        .write("CLAUDE.md", save("- judge -> mine\n\nKEPT\n"));
    world.ok("import");
    world.ok("check");
    world.read("CLAUDE.md").has("KEPT");
    world.read("skillpm.toml").has("# ours");
    let info = world.ok("info kit --json").json();
    let described = |it: &Value| json!([it["name"], it["kind"], it["description"], it["tools"]]);
    json!([
        info["version"],
        info["slots"],
        info["definitions"].as_array().unwrap().iter().map(described).collect::<Value>()
    ])
}

#[test]
fn however_the_files_are_saved_they_mean_the_same() {
    let clean = understanding(|text| text.into(), str::to_owned);
    assert_eq!(
        json!([clean[1][0]["bound_to"], clean[2][1]]),
        json!(["mine", ["審査", "agent", "About 審査.", ["Read", "Grep"]]])
    );
    for (name, save) in SAVERS {
        assert_eq!(understanding(save, str::to_owned), clean, "{name}");
    }
    let recased = |path: &str| {
        path.replace("SKILL.md", "skill.md")
            .replace("agents/", "Agents/")
            .replace("plugin.json", "Plugin.json")
            .replace("審査.md", "審査.MD")
    };
    assert_eq!(understanding(|text| text.into(), recased), clean);
}

#[test]
fn each_spelling_of_a_list_and_a_hash_in_a_description_are_read_whole() {
    let spellings = [
        "tools: Read, Grep",
        "tools: Read Grep",
        "tools: [Read, Grep]",
        "tools: \"Read,Grep\"",
        "tools:\n- Read\n- Grep",
        "Tools: Read、Grep",
        "tools: ['Read', \"Grep\"]",
    ];
    let agents = spellings.iter().enumerate().map(|(n, tools)| {
        file(
            &format!("agents/a{n}.md"),
            format!("---\nname: a{n}\ndescription: Fixes issue #1: fast\n{tools}\n---\nx"),
        )
    });
    let world = World::with(&agents.collect::<Vec<_>>());
    let info = world.ok("info kit --json").json();
    for (n, spelling) in spellings.iter().enumerate() {
        assert_eq!(
            json!([info["definitions"][n]["description"], info["definitions"][n]["tools"]]),
            json!(["Fixes issue #1: fast", ["Read", "Grep"]]),
            "{spelling}"
        );
    }
    world.read(".claude/skills/kit/agents/a0.md").has("\"Fixes issue #1: fast\"");
}

#[test]
fn a_file_in_another_encoding_is_read_or_named() {
    let world = World::new();
    let utf16: Vec<u8> = format!("\u{feff}{}", agent_text("wide", "tools: Read", "x"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    world.write("../kit/agents/wide.md", utf16).ok("install ../kit");
    world.read(".claude/skills/kit/agents/wide.md").has("tools: Read");
    world.write("../kit/agents/old.md", b"caf\xe9").refuses("install").has("`agents/old.md` is not UTF-8");
    world.write("../kit/agents/old.md", "---\rtools: Read\r---\rx\r").refuses("install").has("CR alone");
}
