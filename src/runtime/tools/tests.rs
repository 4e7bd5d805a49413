//! The list of tools, and how they turn bytes into text.

use serde_json::{Value, json};

use super::*;
use crate::base::diagnostic::Result;
use crate::formats::tool::BuiltinTool;
use crate::runtime::permission::PermissionRules;
use crate::runtime::testing::{Scratch, serve};
use crate::runtime::truncate::MAX_OUTPUT_BYTES;
use crate::runtime::workspace::UNDECODED_NOTE;

/// `日本語` in Shift_JIS.
const SHIFT_JIS: &[u8] = b"\x93\xfa\x96\x7b\x8c\xea";

/// Returns a value that has every field of `schema`.
fn example(schema: &Value) -> Value {
    match schema["type"].as_str().unwrap() {
        "object" => {
            let fields = schema["properties"].as_object().unwrap().iter();
            fields.map(|(name, field)| (name, example(field))).collect()
        }
        "array" => json!([example(&schema["items"])]),
        "string" => json!(schema["enum"][0].as_str().unwrap_or("text")),
        "integer" => json!(1),
        "boolean" => json!(true),
        other => panic!("there is no example of `{other}`"),
    }
}

#[test]
fn each_tool_reads_an_input_that_fits_its_spec() {
    for kind in ToolKind::builtin() {
        let spec = kind.spec().unwrap();
        let input = ToolInput::parse(&spec, &example(&spec.input_schema)).unwrap();
        assert_eq!(ToolKind::from(&input), kind);
    }
}

#[test]
fn each_tool_has_a_name_that_rules_know() {
    for kind in ToolKind::builtin() {
        let tool = BuiltinTool::from_name(kind.name()).map(BuiltinTool::current);
        assert_eq!(tool.map(BuiltinTool::name), Some(kind.name()));
    }
}

async fn run(scratch: &Scratch, kind: ToolKind, input: Value) -> Result<String> {
    let workspace = scratch.workspace();
    match ToolInput::parse(&kind.spec().unwrap(), &input)? {
        ToolInput::Read(read) => read.run(&workspace, &SeenFiles::default()),
        ToolInput::Edit(edit) => edit.run(&workspace, &SeenFiles::default()),
        ToolInput::Grep(grep) => {
            grep.run(Search::new(workspace, PermissionRules::default()))
                .await
        }
        ToolInput::WebFetch(fetch) => fetch.run(&workspace).await,
        _ => panic!("these tests do not run `{kind:?}`"),
    }
}

async fn read(bytes: &[u8]) -> String {
    let scratch = Scratch::new();
    scratch.write("file", bytes);
    run(&scratch, ToolKind::Read, json!({"file_path": "file"}))
        .await
        .unwrap()
}

async fn fetch(content_type: &'static str, body: Vec<u8>) -> String {
    let url = serve(move |_| (content_type, body.clone()));
    run(&Scratch::new(), ToolKind::WebFetch, json!({"url": url}))
        .await
        .unwrap()
}

#[tokio::test]
async fn read_says_when_it_replaces_bytes() {
    let text = read(b"caf\xe9").await;
    assert_eq!(text, format!("1\tcaf\u{fffd}\n{UNDECODED_NOTE}"));
}

#[tokio::test]
async fn a_replacement_character_that_is_really_in_a_file_gets_no_note() {
    assert_eq!(read("\u{fffd}".as_bytes()).await, "1\t\u{fffd}\n");
}

#[tokio::test]
async fn a_full_page_has_room_for_both_its_notes() {
    let text = read(&b"caf\xe9 caf\xe9 caf\xe9 caf\xe9 caf\xe9\n".repeat(2000)).await;
    assert!(text.ends_with(&format!("]\n{UNDECODED_NOTE}")));
    assert!(text.len() <= MAX_OUTPUT_BYTES, "{}", text.len());
}

#[tokio::test]
async fn grep_says_when_it_replaces_bytes() {
    let scratch = Scratch::new();
    scratch.write("file", b"caf\xe9");
    let input = json!({"pattern": "caf", "output_mode": "content"});
    let text = run(&scratch, ToolKind::Grep, input).await.unwrap();
    assert_eq!(text, format!("file:1:caf\u{fffd}\n{UNDECODED_NOTE}"));
}

#[tokio::test]
async fn edit_changes_whatever_read_shows_and_keeps_its_encoding() {
    let encodings: [fn(&str) -> Vec<u8>; 3] = [
        |text| text.as_bytes().to_vec(),
        |text| text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    for encode in encodings {
        let before = encode("\u{feff}é one\r\ntwo\r\n");
        assert_eq!(read(&before).await, "1\té one\n2\ttwo\n");

        let scratch = Scratch::new();
        scratch.write("file", before);
        let input = json!({"file_path": "file", "old_string": "one\ntwo", "new_string": "1\n語"});
        run(&scratch, ToolKind::Edit, input).await.unwrap();
        assert_eq!(scratch.read("file"), encode("\u{feff}é 1\r\n語\r\n"));
    }
}

#[tokio::test]
async fn edit_leaves_alone_a_file_that_it_cannot_decode() {
    let scratch = Scratch::new();
    scratch.write("file", b"caf\xe9");
    let input = json!({"file_path": "file", "old_string": "caf", "new_string": "x"});

    let error = run(&scratch, ToolKind::Edit, input).await.unwrap_err();
    assert_eq!(error.to_string(), "`file` is not UTF-8 text.");
    assert_eq!(scratch.read("file"), b"caf\xe9");
}

#[tokio::test]
async fn a_page_is_read_in_the_charset_that_its_server_names() {
    let html = [b"<meta charset=\"Shift_JIS\"><p>", SHIFT_JIS, b"</p>"].concat();
    for (content_type, body) in [
        ("text/plain; charset=Shift_JIS", SHIFT_JIS.to_vec()),
        ("text/html;Charset=\"shift_jis\"", html),
    ] {
        assert_eq!(fetch(content_type, body).await.trim_end(), "日本語");
    }
}

#[tokio::test]
async fn a_page_in_a_charset_that_is_not_named_says_that_bytes_were_replaced() {
    let text = fetch("text/plain", SHIFT_JIS.to_vec()).await;
    assert!(text.ends_with(UNDECODED_NOTE), "{text}");
}
