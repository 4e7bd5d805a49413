//! The locked releases that their registries have withdrawn.

use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::text::one_line;
use crate::ops::load;
use crate::project::Project;
use crate::sys::parallel;

/// The most characters of a publisher's reason that are shown.
const MAX_REASON: usize = 500;

/// Returns a warning for each locked release that is yanked for a reason, and a note for any other.
pub(super) fn releases(project: &Project) -> Result<Vec<Diagnostic>> {
    let lock = project.lockfile()?.unwrap_or_default();
    let mut published = Vec::from_iter(lock.packages.values());
    published.retain(|locked| locked.registry().is_some());

    let sources = load::sources(project)?;
    let answers = parallel::map(&published, |locked| sources.yanked(locked));

    let mut found = Vec::new();
    for (locked, answer) in published.iter().zip(answers) {
        let Some(release) = answer else {
            continue;
        };
        let name = &locked.name;
        let message = format!("`{name}` v{} is yanked", release.version);
        let diagnostic = match release.yank_reason {
            Some(reason) => {
                let reason = one_line(&reason, MAX_REASON);
                Diagnostic::warning(Code::Yanked, format!("{message}: {reason}"))
            }
            None => Diagnostic::note(Code::Yanked, message),
        };
        found.push(diagnostic.hint(format!(
            "run `skillpm update {name}{}`, with `--latest` if the manifest allows no other version",
            project.flag()
        )));
    }
    Ok(found)
}
