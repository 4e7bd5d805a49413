//! How the language of a link is settled, in a project whose only source file is Python.

use tempfile::TempDir;

use super::*;
use crate::base::language::Language;
use crate::formats::lockfile::Lockfile;
use crate::link::Linked;
use crate::project::Project;
use crate::sys::settings::Settings;

const BY_LANGUAGE: &str = "overrides.a = [{ when = { language = 'go' }, use = 'Plan' }]";

fn project(home: &TempDir) -> Project {
    let root = home.path().join("project");
    fs_err::create_dir(&root).unwrap();
    fs_err::write(root.join("skillpm.toml"), "").unwrap();
    fs_err::write(root.join("main.py"), "pass").unwrap();

    let no_variables: [(String, String); 0] = [];
    let mut settings = Settings::new(home.path(), no_variables).unwrap();
    settings.managed_dirs.clear();
    Project::open(root, &settings).unwrap()
}

fn write_scope(scope: &Project, manifest: &str, pinned: Option<&str>) {
    let lock = Lockfile {
        language: pinned.and_then(Language::named),
        ..Lockfile::default()
    };
    fs_err::create_dir_all(&scope.root).unwrap();
    fs_err::write(scope.manifest_path(), manifest).unwrap();
    fs_err::write(scope.lock_path(), lock.render()).unwrap();
}

/// The link that the installed files come from, and the one that `why` and `run` use.
fn both_links(scope: &Project, request: &LinkRequest) -> [Linked; 2] {
    let layer = locked_layer(scope).unwrap();
    [
        link_one_scope(scope, layer, request).unwrap(),
        link(scope, request).unwrap(),
    ]
}

#[test]
fn the_manifest_beats_the_lock_which_beats_detection() {
    use LanguagePin::{Keep, Refresh};
    let declared = format!("project.language = 'rust'\n{BY_LANGUAGE}");
    let home = TempDir::new().unwrap();
    let project = project(&home);

    for (manifest, pinned, pin, expected) in [
        ("", Some("go"), Keep, None),
        (BY_LANGUAGE, None, Keep, Some("python")),
        (BY_LANGUAGE, Some("go"), Keep, Some("go")),
        (BY_LANGUAGE, Some("go"), Refresh, Some("python")),
        (&declared, Some("go"), Keep, Some("rust")),
        (&declared, Some("go"), Refresh, Some("rust")),
    ] {
        write_scope(&project, manifest, pinned);
        let request = LinkRequest {
            language: pin,
            ..LinkRequest::default()
        };
        for linked in both_links(&project, &request) {
            let expected = expected.and_then(Language::named);
            assert_eq!(linked.facts().language, expected, "{manifest}: {pin:?}");
        }
    }
}

#[test]
fn every_link_of_the_user_scope_has_the_language_that_its_manifest_gives() {
    let home = TempDir::new().unwrap();
    let user = project(&home).user_scope();
    write_scope(
        &user,
        &format!("project.language = 'go'\n{BY_LANGUAGE}"),
        None,
    );

    for linked in both_links(&user, &LinkRequest::default()) {
        assert_eq!(linked.facts().language, Language::named("go"));
    }
}
