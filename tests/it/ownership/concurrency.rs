//! Many commands at once.

use std::process::Child;

use crate::support::*;

const COUNT: usize = 16;

/// Commits a marketplace of the plugins `p0` to `p15`, and returns its URL.
fn marketplace_of_sixteen(world: &World) -> String {
    let mut entries = Vec::new();
    for number in 0..COUNT {
        let name = format!("p{number}");
        world.write_all(&format!("../market/{name}"), &[skill(&name, "", "x")]);
        entries.push(json!({"name": name, "source": format!("./{name}")}));
    }
    world.commit("../market", &[marketplace(json!(entries))])
}

#[track_caller]
fn assert_all_succeed(children: Vec<Child>) {
    for child in children {
        Output::of(child).exits(0);
    }
}

#[test]
fn sixteen_installs_in_one_project_are_all_recorded() {
    let world = World::new();
    let url = marketplace_of_sixteen(&world);

    let installs =
        (0..COUNT).map(|number| world.spawn(&format!("install {url} --plugin p{number}")));
    assert_all_succeed(installs.collect());

    assert_eq!(world.installed().len(), COUNT);
    world.ok("check");
}

#[test]
fn sixteen_projects_share_one_store_while_it_is_pruned() {
    let world = World::new();
    let url = marketplace_of_sixteen(&world);
    let projects: Vec<_> = (0..COUNT)
        .map(|number| world.beside(&format!("project{number}")))
        .collect();

    let mut children = Vec::new();
    for project in &projects {
        children.push(project.spawn(&format!("install {url} --all")));
        children.push(world.spawn("cache prune --all"));
    }
    assert_all_succeed(children);

    let (first, others) = projects.split_first().unwrap();
    assert_eq!(first.installed().len(), COUNT);
    for project in others {
        assert_eq!(project.tree("."), first.tree("."));
    }
}

#[cfg(unix)]
#[test]
fn a_waiting_command_says_what_it_waits_for() {
    use std::io::{BufRead, BufReader};

    let world = World::new();
    let held = std::fs::File::open(&world.project).unwrap();
    held.lock().unwrap();

    let mut child = world.spawn("install pr-review");
    let mut line = String::new();
    BufReader::new(child.stderr.as_mut().unwrap())
        .read_line(&mut line)
        .unwrap();
    line.has("Waiting for another skillpm").has("project");
    assert_eq!(world.paths("."), NONE);

    held.unlock().unwrap();
    Output::of(child).exits(0);
}
