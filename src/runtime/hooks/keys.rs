//! Hooks that ask a model themselves, with a key from their environment.
//!
//! Claude Code lets every hook inherit the keys. A run gives them only to the packages that the
//! user names, and warns of the others, since such a hook usually skips its work in silence.

use crate::base::code::Code;
use crate::base::diagnostic::Diagnostic;
use crate::base::path::RelPath;
use crate::base::text::quoted;
use crate::formats::package::Package;
use crate::model::KEY_VARIABLES;
use crate::sys::settings::Settings;

/// Returns the variables with a model's key that the hooks of `package` get, each with its value.
pub(super) fn shared_with<'a>(
    package: &Package,
    settings: &'a Settings,
) -> Vec<(&'static str, &'a str)> {
    let mut variables = Vec::new();
    if is_trusted_with_keys(package, settings) {
        for name in KEY_VARIABLES {
            variables.extend(settings.var(name).map(|value| (name, value)));
        }
    }
    variables
}

/// Returns a warning if the hooks of `package` name a key's variable, and do not get it.
pub(super) fn withheld_warning(package: &Package, settings: &Settings) -> Option<Diagnostic> {
    let mut wanted = KEY_VARIABLES.to_vec();
    wanted.retain(|variable| hooks_mention(package, variable));
    if wanted.is_empty() || is_trusted_with_keys(package, settings) {
        return None;
    }

    let name = &package.name;
    let message = format!(
        "the hooks of `{name}` name {}, and get no key, so they may skip their work",
        quoted(wanted)
    );
    let hint =
        format!("to let them use yours, put `hooks-with-key = [\"{name}\"]` in `config.toml`");
    Some(Diagnostic::warning(Code::UnsupportedFeature, message).hint(hint))
}

fn is_trusted_with_keys(package: &Package, settings: &Settings) -> bool {
    settings
        .config
        .hooks_with_key
        .contains(package.name.as_str())
}

/// Returns whether `variable` occurs in a file below `hooks/` that is not prose.
fn hooks_mention(package: &Package, variable: &str) -> bool {
    let directory = RelPath::trusted("hooks");
    package.tree.within(&directory).any(|(path, file)| {
        path.markdown_stem().is_none() && String::from_utf8_lossy(&file.bytes).contains(variable)
    })
}
