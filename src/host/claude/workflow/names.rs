//! The names by which a skill, its script and the hook find one another.

use std::fmt;

use crate::base::digest::Digest;
use crate::base::name::{PackageName, slug};
use crate::base::path::RelPath;
use crate::formats::definition::Definition;
use crate::formats::manifest::flow::StepDeclaration;

/// Where each run of a script has a directory, below the user's home. No variable moves it, since
/// the installed skill grants it by this name.
pub(crate) const RUNS_DIR: &str = ".local/state/skillpm/workflows";

/// A script must not have its skill's name, or the client would hide the skill.
const SUFFIX: &str = "-steps";

/// The name of a flow's script. It is shown as `PACKAGE:NAME`, which is how the client knows it.
#[derive(Debug, PartialEq)]
pub(crate) struct ScriptName {
    pub(crate) package: PackageName,
    /// It is safe in a path and in a permission rule.
    pub(super) name: String,
}

impl ScriptName {
    /// The name for `skill`, which is in `package`.
    pub(crate) fn of(package: &PackageName, skill: &Definition) -> Self {
        Self {
            package: package.clone(),
            name: slug(&skill.name) + SUFFIX,
        }
    }

    /// Reads a name as it is shown. It is `None` if no flow's script could have it.
    pub(super) fn parse(shown: &str) -> Option<Self> {
        let (package, name) = shown.split_once(':')?;
        let is_safe = !name.contains(['/', '\\', '.']);
        if !is_safe || !name.ends_with(SUFFIX) || RelPath::new(name).is_err() {
            return None;
        }
        Some(Self {
            package: PackageName::new(package).ok()?,
            name: name.to_owned(),
        })
    }

    /// The script's path in its plugin.
    pub(crate) fn path(&self) -> RelPath {
        RelPath::trusted(format!("workflows/{}.js", self.name))
    }

    /// The name of the check of the step `id`, if it has `produces` or `verify`.
    ///
    /// It changes with them, so a script never passes by a check that it was not written for.
    pub(super) fn check(&self, id: &str, step: &StepDeclaration) -> Option<String> {
        if step.produces.0.is_empty() && step.verify.is_none() {
            return None;
        }
        let verify = step.verify.clone().unwrap_or_default();
        let digest = Digest::of_parts(step.produces.0.iter().chain([&verify]));
        Some(format!("{self}/{id}/{:.8}", digest.hex()))
    }
}

impl fmt::Display for ScriptName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.package, self.name)
    }
}
