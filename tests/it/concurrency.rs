//! Many commands at once.

#[cfg(unix)]
use std::io::{BufRead, BufReader};

use crate::support::world::Output;
use crate::support::*;

fn market(world: &World) -> String {
    let names = || (0..16).map(|n| format!("p{n}"));
    let entries = marketplace(
        names()
            .map(|name| json!({"name": name, "source": format!("./{name}")}))
            .collect(),
    );
    world.commit(
        "../market",
        &names()
            .flat_map(|name| below(&name, &[skill(&name, "", "x")]))
            .chain([entries])
            .collect::<Vec<_>>(),
    )
}

#[test]
fn sixteen_installs_in_one_project_are_all_recorded() {
    let world = World::new();
    let url = market(&world);
    for child in (0..16)
        .map(|n| world.spawn(&format!("install {url} --plugin p{n}")))
        .collect::<Vec<_>>()
    {
        Output::of(child).exits(0);
    }
    assert_eq!(world.installed().len(), 16);
    world.ok("check");
}

#[test]
fn sixteen_projects_share_one_store_while_it_is_pruned() {
    let world = World::new();
    let url = market(&world);
    let projects: Vec<_> = (0..16)
        .map(|n| world.beside(&format!("project{n}")))
        .collect();
    let start = |project: &World| {
        [
            project.spawn(&format!("install {url} --all")),
            world.spawn("cache prune --all"),
        ]
    };
    for child in projects.iter().flat_map(start).collect::<Vec<_>>() {
        Output::of(child).exits(0);
    }
    assert_eq!(projects[0].installed().len(), 16);
    assert!(
        projects
            .iter()
            .all(|project| project.tree(".") == projects[0].tree("."))
    );
}

#[cfg(unix)]
#[test]
fn a_waiting_command_says_what_it_waits_for() {
    let world = World::new();
    let held = std::fs::File::open(&world.project).unwrap();
    held.lock().unwrap();
    let mut child = world.spawn("install pr-review");
    let mut line = String::new();
    BufReader::new(child.stderr.as_mut().unwrap())
        .read_line(&mut line)
        .unwrap();
    line.has("Waiting for another skillpm").has("project");
    assert!(world.tree(".").is_empty());
    held.unlock().unwrap();
    Output::of(child).exits(0);
}
