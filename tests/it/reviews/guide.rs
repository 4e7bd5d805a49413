//! `docs/guides/vetting.md` does what it shows.

use crate::support::guide::Guide;
use crate::support::http::{Response, serve};
use crate::support::*;

fn manifest(version: &str) -> File {
    let text = format!("{{\"name\": \"notes\", \"version\": \"{version}\"}}\n");
    file(".claude-plugin/plugin.json", text)
}

#[test]
#[ignore = "needs ssh-keygen"]
fn the_guide_takes_a_team_from_nothing_to_signed_reviews() {
    let world = World::new().managed();
    let server = json!({"docs": {"command": "npx", "args": ["docs-server@latest"]}});
    let first = [
        manifest("1.0.0"),
        skill("summarise", "", "Summarise the change."),
        mcp_servers(server),
    ];
    world.commit("../acme/notes", &first);
    world.mirror_github().write("../managed/policy.toml", "");

    let security = world.path("../security");
    let published = serve(move |request| Response::file(&security, &request));
    Guide::new("docs/guides/vetting.md", &world)
        .with("/etc/skillpm", world.path("../managed").display())
        .with("https://reviews.example.com", published)
        .follow(|title| {
            if title == "Review an update" {
                let body = "Summarise the change in three lines.";
                let second = [manifest("1.1.0"), skill("summarise", "", body)];
                world.commit("../acme/notes", &second);
            }
        });
}
