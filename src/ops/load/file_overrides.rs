//! Putting a scope's own text in place of files of its packages.

use std::sync::Arc;

use crate::base::code::Code;
use crate::base::diagnostic::{Error, Result, bail};
use crate::base::digest::Digest;
use crate::base::name::{Scope, is_same_name};
use crate::base::path::RelPath;
use crate::base::text::{self, quoted, shell_word};
use crate::base::tree::File;
use crate::formats::definition::{Definition, Namespace};
use crate::formats::manifest::file_key::{self, FileKey, is_path};
use crate::formats::manifest::rules::Arm;
use crate::formats::package::{Package, code, custom, renamed};
use crate::link::{BindingOutcome, Facts, Layer, LinkInputs, Linked, ReplacedFile, SymbolTable};
use crate::project::{Project, own_file};

/// Applies the overrides of files in `layer`, which is the scope of `project`, to its packages.
///
/// A key that does not name exactly one file is left for the link's report.
pub(super) fn apply(project: &Project, layer: &mut Layer, facts: &Facts) -> Result<()> {
    let mut packages = Vec::new();
    let mut replaced = Vec::new();
    for package in &layer.packages {
        let mut tree = package.tree.clone();
        for (key, rule) in &layer.manifest.file_overrides {
            if !is_same_name(&key.package, package.name.as_str()) {
                continue;
            }
            for arm in &rule.0 {
                file_key::refuse_also(key, arm.also)
                    .and_then(|()| require_settled(project.scope, arm))
                    .map_err(|error| in_manifest(&error, project, layer, key, arm))?;
            }
            let [path] = renamed::files_named(package, key)[..] else {
                continue;
            };
            let Some(arm) = rule.0.iter().find(|arm| facts.satisfy(&arm.when)) else {
                continue;
            };

            let (file, record) = require_replaceable(&replaced, package, path)
                .and_then(|()| replacement(project, layer, package, path, arm))
                .map_err(|error| in_manifest(&error, project, layer, key, arm))?;
            tree.insert(path.clone(), file);
            replaced.push(record);
        }
        packages.push(custom::with_tree(package, tree)?);
    }

    layer.packages = packages;
    layer.replaced_files = replaced;
    Ok(())
}

/// Fails unless the conditions of `arm` are known when `scope` is installed.
fn require_settled(scope: Scope, arm: &Arm) -> Result<()> {
    if arm.when.reads_changes() {
        bail!(
            Code::BrokenOverride,
            "a file is installed once, so it cannot depend on the branch ({})", arm.when;
            "choose by `language`, or override an agent or a skill"
        );
    }
    if scope == Scope::User && !arm.when.is_always() {
        bail!(
            Code::BrokenOverride,
            "the user scope's files serve every project, so they cannot depend on its language";
            "install the package in the project, and override the file there"
        );
    }
    Ok(())
}

/// Fails if the file at `path` is a manifest, or is among those that are `replaced` already.
fn require_replaceable(replaced: &[ReplacedFile], package: &Package, path: &RelPath) -> Result<()> {
    if code::is_manifest(path) {
        bail!(
            Code::BrokenOverride,
            "`{path}` says what the package is and needs, so it cannot be replaced";
            "override one of its other files"
        );
    }
    let mut others = replaced.iter();
    if others.any(|other| other.package == package.name && other.path == *path) {
        bail!(
            Code::BrokenOverride,
            "another override names `{path}` too";
            "keep only one of them"
        );
    }
    Ok(())
}

/// Returns the file that `arm` puts at `path` in `package`. It keeps the mode of the original.
fn replacement(
    project: &Project,
    layer: &Layer,
    package: &Package,
    path: &RelPath,
    arm: &Arm,
) -> Result<(File, ReplacedFile)> {
    let original = package.tree.get(path.as_str()).expect("it is a candidate");
    let (bytes, read_from, own_file) = if is_path(&arm.target) {
        let own_path = RelPath::new(&arm.target)?;
        let bytes = own_bytes(project, layer, &own_path, original)?;
        let shown = project.show(&own_path.under(&project.root));
        (bytes, shown, Some(own_path))
    } else {
        let agent = find_agent(project.scope, layer, &arm.target)?;
        let bytes = with_body_of(&agent, package, path).into_bytes();
        (bytes, agent.shown.clone(), None)
    };

    let mut reason = format!("the {} overrides it", project.scope);
    if !arm.when.is_always() {
        reason += &format!(" when {}", arm.when);
    }
    let record = ReplacedFile {
        package: package.name.clone(),
        path: path.clone(),
        overridden_by: arm.target.clone(),
        read_from,
        digest: Digest::of(&bytes),
        reason,
        own_file,
        baseline: None,
    };
    let file = File {
        bytes: bytes.into(),
        executable: original.executable,
    };
    Ok((file, record))
}

/// Reads the scope's file at `path`. In place of text it is text too, the same in every clone.
fn own_bytes(project: &Project, layer: &Layer, path: &RelPath, original: &File) -> Result<Vec<u8>> {
    let unwritten = layer.unwritten.get(&path.under(&project.root));
    let Some(bytes) = own_file::read(project, path)?.or_else(|| unwritten.cloned()) else {
        bail!(Code::BrokenOverride, "`{path}` does not exist");
    };
    if text::decode(&original.bytes, path).is_err() {
        return Ok(bytes);
    }
    Ok(text::lf(&text::decode(&bytes, path)?).as_bytes().to_vec())
}

/// Finds the agent `name` in `layer` alone, since installed files are the same on every machine.
fn find_agent(scope: Scope, layer: &Layer, name: &str) -> Result<Arc<Definition>> {
    let mut inputs = LinkInputs::default();
    if scope == Scope::User {
        inputs.user = layer.clone();
    } else {
        inputs.project = layer.clone();
    }
    let linked = Linked::new(SymbolTable::new(inputs), Facts::default());

    match linked.find(Namespace::Agents, name) {
        Some(BindingOutcome::Bound(agent)) => match agent.read_error("its agent is left out") {
            Some(error) => Err(error.into()),
            None => Ok(agent),
        },
        Some(BindingOutcome::Ambiguous(rivals)) => bail!(
            Code::AmbiguousName,
            "`{name}` could be any of {}", quoted(rivals.iter().map(|rival| rival.qualified()));
            "write it as `PACKAGE:NAME`"
        ),
        Some(BindingOutcome::Unbound | BindingOutcome::Main | BindingOutcome::Broken(_)) | None => {
            bail!(
                Code::BrokenOverride,
                "the {scope} scope has no agent `{name}`"
            )
        }
    }
}

/// Returns the body of `agent`, under the frontmatter of the definition at `path` if that is one.
fn with_body_of(agent: &Definition, package: &Package, path: &RelPath) -> String {
    let body = agent.document.body().trim_start_matches('\n');
    let mut definitions = package.definitions.iter();
    match definitions.find(|definition| definition.path() == Some(path)) {
        Some(original) => original.document.with_body(body).text().to_owned(),
        None => body.to_owned(),
    }
}

/// Returns `error` as one of the override `key`, at the line of `arm`.
fn in_manifest(error: &Error, project: &Project, layer: &Layer, key: &FileKey, arm: &Arm) -> Error {
    let key = key.to_string();
    let location = layer.source.override_target(&key, &arm.target);
    let diagnostic = error.first().clone().at(location);
    let hint = format!(
        "fix that, or run `skillpm override{} {} --remove`",
        project.flag(),
        shell_word(&key)
    );
    Error::from(diagnostic)
        .context(format!("cannot override `{key}`"))
        .or_hint(hint)
}
