//! By every route, a package arrives with its author's bytes and executable bits, or with a
//! warning.

use crate::support::*;

/// Offers the repository `../kit` by every route. Returns the spec of each, with a project to
/// install it in.
fn routes(world: &World) -> Vec<(World, String)> {
    world.git("../kit", "archive -o ../kit.tar.gz HEAD");
    world.ok("publish ../kit --registry ../registry");
    world.ok("registry add -g acme ../registry");
    vec![
        (world.beside("from-git"), world.url("../kit")),
        (world.beside("from-archive"), "../kit.tar.gz".to_owned()),
        (world.beside("from-folder"), "../kit".to_owned()),
        (world.beside("from-registry"), "kit@acme".to_owned()),
    ]
}

#[cfg(unix)]
fn locked_digest(world: &World) -> String {
    let lock = world.read("skillpm.lock");
    lock.lines()
        .find(|line| line.starts_with("digest"))
        .unwrap()
        .to_owned()
}

#[cfg(unix)]
#[test]
fn the_executable_bit_is_in_the_digest() {
    let world = World::with(&kit_with(&[file("hooks/run.sh", "true")]));
    let plain = locked_digest(&world);
    world
        .chmod("../kit/hooks/run.sh", 0o755)
        .commit("../kit", &[]);
    world.ok("update");
    assert_ne!(locked_digest(&world), plain);
}

#[cfg(unix)]
#[test]
fn the_executable_bit_survives_every_route() {
    let world = World::with_source(&kit_with(&[file("hooks/run.sh", "true")]));
    world
        .chmod("../kit/hooks/run.sh", 0o755)
        .commit("../kit", &[]);
    for (project, spec) in routes(&world) {
        project.ok(&format!("install {spec}"));
        project.delete(".claude").ok("install --offline");
        assert_eq!(
            project.mode(".claude/skills/kit/hooks/run.sh") & 0o100,
            0o100,
            "{spec}"
        );
    }
}

#[test]
fn line_endings_survive_a_folder_or_its_publication() {
    let world = World::new();
    let files = [
        file("run.bat", "@echo off\r\ngoto end\r\n:end\r\n"),
        file("form.pdf", "%PDF-1.4\r\n1 0 obj\n"),
    ];
    world.publish(&[&kit()[..], &files].concat());
    world.ok("registry add -g acme ../registry");
    for (name, spec) in [("from-folder", "../draft"), ("from-registry", "kit@acme")] {
        let project = world.beside(name);
        project.ok(&format!("install {spec}"));
        for (path, text) in &files {
            assert_eq!(
                &project.read(&format!(".claude/skills/kit/{path}")),
                text,
                "{spec}"
            );
        }
    }
}

#[test]
fn a_submodule_is_refused_rather_than_installed_empty() {
    let world = World::new();
    let inner = world.commit("../inner", &kit());
    world.commit(
        "../market",
        &[marketplace(json!([{"name": "b", "source": "./plugins/b"}]))],
    );
    world.git(
        "../market",
        &format!("-c protocol.file.allow=always submodule add -q {inner} plugins/b"),
    );
    world
        .refuses(&format!(
            "install {} --plugin b",
            world.commit("../market", &[])
        ))
        .stderr_has("submodule");
}

/// What git has in place of a file that Git LFS stores.
fn lfs_pointer() -> File {
    let text = format!(
        "version https://git-lfs.github.com/spec/v1\noid sha256:{:064}\nsize 12345\n",
        1
    );
    file("skills/flow/form.docx", text)
}

#[test]
fn an_author_hears_of_an_lfs_pointer() {
    World::new()
        .publish(&kit_with(&[lfs_pointer()]))
        .stderr_has("LFS")
        .stderr_has("form.docx");
}

#[test]
fn an_lfs_pointer_is_named_by_every_route() {
    let world = World::new();
    world.commit("../kit", &kit_with(&[lfs_pointer()]));
    for (project, spec) in routes(&world) {
        let output = project.ok(&format!("install {spec}"));
        output
            .stderr_has("LFS")
            .stderr
            .has_once("`skills/flow/form.docx`");
        project.ok("info kit").stderr_has("form.docx");
        project
            .delete(".claude")
            .ok("install --locked --offline")
            .stderr_has("form.docx");
    }
}

#[test]
fn an_update_that_replaces_an_lfs_pointer_does_not_warn_of_it() {
    let world = World::with(&kit_with(&[lfs_pointer()]));
    world.commit("../kit", &[file("skills/flow/form.docx", "the form")]);
    world.ok("update").never_says("LFS");
}
