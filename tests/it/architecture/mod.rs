//! The sources keep the rules of `docs/architecture.md`, and each check notices a crate that does not.

mod modules;
mod rules;

use std::path::Path;
use std::sync::LazyLock;

use modules::Crate;
use rules::Layers;

static SOURCES: LazyLock<Crate> =
    LazyLock::new(|| Crate::read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src")));

fn layers() -> Layers {
    Layers::parse(include_str!("../../../docs/architecture.md"))
}

#[track_caller]
fn assert_none(faults: &[String]) {
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

/// A crate made of `files`, each a path and its text.
fn crate_of(files: &[(&str, &str)]) -> Crate {
    let directory = tempfile::tempdir().unwrap();
    for (path, text) in files {
        let file = directory.path().join(path);
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(file, text).unwrap();
    }
    Crate::read(directory.path())
}

#[test]
fn the_table_of_layers_names_each_top_level_module() {
    let top_level = SOURCES.modules.keys().filter_map(|path| path.first());
    assert_eq!(layers().modules(), top_level.collect());
}

#[test]
fn a_module_imports_only_from_its_own_layer_or_below() {
    assert_none(&rules::upward_imports(&SOURCES, &layers()));
}

#[test]
fn the_pure_layers_do_no_input_or_output() {
    assert_none(&rules::impurities(&SOURCES, &layers()));
}

#[test]
fn the_modules_of_a_folder_form_no_circle() {
    assert_none(&rules::circles(&SOURCES));
}

#[test]
fn no_type_has_its_methods_in_more_than_three_files() {
    assert_none(&rules::scattered_types(&SOURCES, 3));
}

#[test]
fn an_upward_import_is_found_inside_a_macro() {
    let sources = crate_of(&[
        ("lib.rs", "mod base; mod ops;"),
        ("base.rs", r#"fn f() { format!("{}", crate::ops::g()); }"#),
        ("ops.rs", "use crate::base::f; fn g() {}"),
    ]);
    let faults = rules::upward_imports(&sources, &layers());
    assert_eq!(faults, ["base uses ops"]);
}

#[test]
fn input_in_a_pure_layer_is_found_under_another_name() {
    let sources = crate_of(&[
        ("lib.rs", "mod link; mod sys;"),
        (
            "link.rs",
            "use std::fs::read as load; fn f() { p.exists(); }",
        ),
        ("sys.rs", "use std::fs::read;"),
    ]);
    let faults = rules::impurities(&sources, &layers());
    assert_eq!(faults, ["link uses std::fs::read", "link calls exists"]);
}

#[test]
fn a_circle_is_found_through_a_re_export() {
    let sources = crate_of(&[
        ("lib.rs", "mod top;"),
        ("top/mod.rs", "mod a; mod b; mod c; pub use a::A;"),
        ("top/a.rs", "use super::b::B; pub struct A;"),
        ("top/b.rs", "use super::A; pub struct B;"),
        ("top/c.rs", "use super::A;"),
    ]);
    let faults = rules::circles(&sources);
    assert_eq!(faults, ["top::a uses top::b", "top::b uses top::a"]);
}

#[test]
fn a_type_with_methods_in_several_files_is_found() {
    let sources = crate_of(&[
        ("lib.rs", "mod a; mod b; mod c;"),
        ("a.rs", "pub struct A; impl A {}"),
        ("b.rs", "use crate::a::A; impl A {}"),
        ("c.rs", "struct A; impl A {}"),
    ]);
    assert_eq!(rules::scattered_types(&sources, 1), ["a::A in a, b"]);
}
