//! Keeps `registry-schema/` equal to our types. `SNAPSHOTS=overwrite cargo test` rewrites it.

use schemars::schema_for;

use crate::formats::{lockfile, manifest, reviews};
use crate::registry::wire;

#[test]
fn the_schemas_are_those_of_the_types() {
    let schemas = [
        ("config", schema_for!(wire::Config)),
        ("index", schema_for!(wire::Index)),
        ("catalogue", schema_for!(wire::Catalogue)),
        ("manifest", schema_for!(manifest::Manifest)),
        ("lockfile", schema_for!(lockfile::StoredLockfile)),
        ("policy", schema_for!(manifest::policy::Policy)),
        ("reviews", schema_for!(reviews::ReviewFile)),
    ];
    for (name, schema) in schemas {
        let path = format!(
            "{}/registry-schema/{name}.schema.json",
            env!("CARGO_MANIFEST_DIR")
        );
        snapbox::assert_data_eq!(
            crate::base::format::to_json(&schema),
            snapbox::Data::read_from(path.as_ref(), Some(snapbox::data::DataFormat::Text)).raw()
        );
    }
}
