//! What must hold of every host, and of the files for any link.

use proptest::prelude::*;

use super::*;
use crate::base::name::Scope;
use crate::formats::definition::document::Document;
use crate::link::Binding;
use crate::link::fixtures::{author, link_project, projects, shuffled_projects};
use crate::properties::seeded;

#[test]
fn no_installed_file_counts_as_the_projects_source() {
    for area in Area::all() {
        let path = format!("{}/x/script.ts", directory_of(area).project);
        assert!(is_in_host_dir(&path), "{path}");
        assert!(is_in_host_dir(&format!("backend/{path}")), "{path}");
    }
}

#[test]
fn a_name_that_only_resembles_a_hosts_directory_counts_as_source() {
    for path in ["src/claude/a.ts", ".claude.ts", "a/.codex"] {
        assert!(!is_in_host_dir(path), "{path}");
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn the_order_of_packages_and_files_changes_no_file((layer, shuffled) in shuffled_projects()) {
        let output = render(&link_project(layer), Scope::Project);
        prop_assert_eq!(output, render(&link_project(shuffled), Scope::Project));
    }

    #[test]
    fn each_installed_file_holds_the_winner_of_its_name(layer in projects()) {
        let linked = link_project(layer);
        let output = render(&linked, Scope::Project);
        for Binding { member, resolution, .. } in linked.bindings() {
            let plugin = &output.folders[&(Area::Plugins, member.name().to_string())];
            let Some(file) = plugin.get(&format!("agents/{}.md", resolution.name)) else {
                prop_assert_eq!(author(resolution), "nobody");
                continue;
            };
            let document = Document::parse(&file.bytes, &"").unwrap();
            prop_assert_eq!(document.body().trim(), author(resolution));
            prop_assert_eq!(document.name(), Some(resolution.name.as_str()));
        }
    }
}
