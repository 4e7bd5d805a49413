//! The reports against SARIF's published schema, and the manual's workflows against `actionlint`.

use super::provided;
use crate::support::*;

/// Returns what the SARIF 2.1.0 schema has against `log`.
fn faults_in_sarif(log: &Value) -> Vec<String> {
    let schema = std::fs::read(provided("SKILLPM_TEST_SARIF_SCHEMA")).unwrap();
    let schema: Value = serde_json::from_slice(&schema).unwrap();
    let options = jsonschema::options().should_validate_formats(true);
    let validator = options.build(&schema).unwrap();
    let faults = validator.iter_errors(log);
    faults.map(|fault| fault.to_string()).collect()
}

#[test]
#[ignore = "needs the SARIF schema"]
fn the_sarif_of_a_check_fits_the_published_schema() {
    let passing = World::with(&kit());
    let failing = World::new().at("a b#é");
    failing.write("skillpm.toml", "oops");
    let unfinished = World::new();
    unfinished.write("~/.config/skillpm/config.toml", "oops");

    for world in [passing, failing, unfinished] {
        let mut log = world.run("check --report sarif").json();
        assert_eq!(faults_in_sarif(&log), NONE);

        log["runs"][0]["results"] = json!([{"level": "fatal"}]);
        assert_ne!(faults_in_sarif(&log), NONE);
    }
}

#[test]
#[ignore = "needs actionlint"]
fn the_manuals_workflows_pass_actionlint() {
    let world = World::new();
    world.write("skillpm/action.yml", include_str!("../../../action.yml"));

    let mut workflows = 0;
    for rest in include_str!("../../../docs/ci.md").split("```yaml\n").skip(1) {
        let (block, _) = rest.split_once("```").unwrap();
        serde_saphyr::from_str::<Value>(block).unwrap();
        if block.starts_with("# .github/workflows/") {
            // Only of a local action does actionlint know the inputs and the outputs.
            let local = block.replace("OWNER/skillpm@COMMIT", "./skillpm");
            world.write(&format!(".github/workflows/{workflows}.yml"), local);
            workflows += 1;
        }
    }

    assert_eq!(workflows, 2);
    world.run_program("actionlint", "").exits(0);
}
