//! What `vet` found, as a CycloneDX 1.6 inventory. It has no time or serial, so the same packages
//! give the same bytes.

use serde_json::{Value, json};

use super::content::{VetReport, VettedPackage};
use crate::base::format;
use crate::base::text::escape_json;

/// Returns the document.
pub(crate) fn render(report: &VetReport) -> String {
    let mut dependencies = Vec::new();
    for package in &report.packages {
        // A reference must be to a component of this document.
        let mut listed = package.dependencies.clone();
        listed.retain(|name| report.packages.iter().any(|other| other.name == *name));
        dependencies.push(json!({"ref": package.name, "dependsOn": listed}));
    }

    let tool = json!({
        "type": "application",
        "name": "skillpm",
        "version": env!("CARGO_PKG_VERSION"),
    });
    escape_json(&format::to_json(&json!({
        "bomFormat": "CycloneDX",
        "specVersion": "1.6",
        "version": 1,
        "metadata": {"tools": {"components": [tool]}},
        "components": Vec::from_iter(report.packages.iter().map(component)),
        "dependencies": dependencies,
    })))
}

fn component(package: &VettedPackage) -> Value {
    let mut properties = Vec::new();
    for (label, value) in package.fields() {
        properties.push(property(&label.replace(' ', "-"), &value));
    }
    for capability in &package.facts.capabilities {
        properties.push(property("capability", capability));
    }
    for escape in &package.facts.escapes {
        properties.push(property("escape", &escape.to_string()));
    }

    let mut component = json!({"type": "library", "bom-ref": package.name, "name": package.name});
    if let Some(version) = &package.version {
        component["version"] = json!(version);
    }
    if let Some(digest) = &package.digest {
        component["hashes"] = json!([{"alg": "SHA-256", "content": digest.hex()}]);
    }
    if let Some(location) = package.source.strip_prefix("git+https://") {
        let repository = location.split(['?', '#']).next().unwrap_or(location);
        let url = format!("https://{repository}");
        component["externalReferences"] = json!([{"type": "vcs", "url": url}]);
    }
    component["properties"] = properties.into();
    component
}

fn property(name: &str, value: &str) -> Value {
    json!({"name": format!("skillpm:{name}"), "value": value})
}
