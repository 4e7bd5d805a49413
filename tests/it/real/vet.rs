//! `vet` on the corpus, against a search with jq and against CycloneDX's own schema.

use std::collections::BTreeSet;

use super::corpus::{expected, unpack};
use super::provided;
use crate::support::*;

/// Prints the name of each server in a file that is remote, or that has a launcher and no pin.
const ESCAPING_SERVERS: &str = r#"(.mcpServers // (if $whole then . else {} end)) | objects
    | to_entries[] | select(.value | type == "object")
    | select(.value.url or ([.value.command, .value.args[]?] | join(" ")
        | test("npx|bunx|uvx|pipx|dlx|docker run")
          and (test("(@|==)[0-9]+[.][0-9]+[.][0-9]+|@sha256:|@[0-9a-f]{40}") | not)))
    | .key"#;

/// Returns a world with every package of one repository of the corpus.
fn with_repository(name: &str) -> World {
    let world = World::new();
    world.ok(&format!("install {} --all --yes", unpack(&world, name)));
    world
}

#[test]
#[ignore = "needs the corpus and jq"]
fn every_server_that_escapes_is_found_and_no_package_fails() {
    let mut total = 0;
    for name in expected().keys() {
        let world = with_repository(name);
        // Its marketplace does not list this one, and the search finds it.
        let unlisted = format!("../{name}/plugins/example-plugin");
        if world.exists(&unlisted) {
            world.ok(&format!("install {unlisted} --yes"));
        }
        let report = world.ok("vet --json").json();
        world.run("check").never_says("invisible character");

        let mut found = BTreeSet::new();
        for package in items(&report["packages"]) {
            for escape in items(&package["escapes"]) {
                if let Some(server) = string(&escape["place"]).strip_prefix("MCP server ") {
                    found.insert(server.split_once(':').unwrap().0.to_owned());
                }
            }
        }

        world.write("../servers.jq", ESCAPING_SERVERS);
        let searched = world.shell(&format!(
            "find ../{name} -name .mcp.json \
               -exec jq -r --argjson whole true -f ../servers.jq {{}} ';' && \
             find ../{name} -name plugin.json -path '*/.claude-plugin/*' \
               -exec jq -r --argjson whole false -f ../servers.jq {{}} ';'"
        ));
        let searched = BTreeSet::from_iter(searched.lines().map(str::to_owned));
        assert_eq!(found, searched, "{name}");
        total += searched.len();
    }
    assert!(total > 0, "the search found no server at all");
}

fn schema(name: &str) -> Value {
    let directory = provided("SKILLPM_TEST_CYCLONEDX_SCHEMAS");
    let bytes = std::fs::read(format!("{directory}/{name}.SNAPSHOT.schema.json")).unwrap();
    serde_json::from_slice(&bytes).unwrap()
}

/// Gives the validator the schemas that CycloneDX's refers to, from the files beside it.
struct SchemasBeside;

impl jsonschema::Retrieve for SchemasBeside {
    fn retrieve(
        &self,
        uri: &jsonschema::Uri<String>,
    ) -> Result<Value, Box<dyn std::error::Error + Send + Sync>> {
        let (_, file) = uri.as_str().rsplit_once('/').unwrap();
        let name = file.trim_end_matches(".schema.json");
        Ok(schema(name.trim_end_matches(".SNAPSHOT")))
    }
}

#[test]
#[ignore = "needs the corpus and the CycloneDX schema"]
fn the_inventory_fits_the_published_schema() {
    let world = with_repository("anthropics-claude-plugins-official");
    world.ok("install pr-review");
    world.ok("vet --exempt --note today");
    let mut inventory = world.ok("vet --report cyclonedx").json();
    assert_eq!(
        items(&inventory["components"]).len(),
        world.installed().len()
    );

    let options = jsonschema::options().with_retriever(SchemasBeside);
    let validator = options.build(&schema("bom-1.6")).unwrap();
    let faults = Vec::from_iter(validator.iter_errors(&inventory).map(|it| it.to_string()));
    assert_eq!(faults, [""; 0]);

    inventory["components"][0]["type"] = json!("skill");
    assert!(!validator.is_valid(&inventory));
}
