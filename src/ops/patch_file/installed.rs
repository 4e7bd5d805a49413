//! One installed file: what skillpm wrote there, what is there now, and where it came from.

use std::path::{Path, PathBuf};

use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::base::path::{RelPath, expand_user_path};
use crate::formats::install_record::{self, InstallRecord};
use crate::formats::manifest::Host;
use crate::formats::package::code;
use crate::formats::saved_edit::{self, EditedFile};
use crate::host::{self, Area, FileOrigin, HostOutput};
use crate::link::Linked;
use crate::project::Project;
use crate::sys::fs::{self, canonicalize_lenient};

/// The files at the top of an installed directory that skillpm adds.
const ADDED_FILES: [&str; 3] = [install_record::FILE, ".gitattributes", ".gitignore"];

/// A path in what a scope installs. There need be no file at it.
pub(super) struct InstalledFile {
    /// Its real path.
    pub(super) path: PathBuf,
    /// Its path as messages show it.
    pub(super) shown: String,
    /// The area and the name of its directory or, for an agent, of the file itself.
    place: (Area, String),
    /// Its path from there, which is empty for an agent.
    inside: RelPath,
}

impl InstalledFile {
    /// Finds the real `path` in `output`.
    pub(super) fn at(project: &Project, output: &HostOutput, path: &Path) -> Option<Self> {
        for place in output.folders.keys().chain(output.files.keys()) {
            let top = canonicalize_lenient(&project.area(place.0).join(&place.1));
            if let Ok(inside) = RelPath::between(&top, path) {
                return Some(Self {
                    path: path.to_owned(),
                    shown: project.show(path),
                    place: place.clone(),
                    inside,
                });
            }
        }
        None
    }

    /// Whether it is an agent in another host's format.
    pub(super) fn is_translated(&self) -> bool {
        matches!(self.place.0, Area::Agents(host) if host != Host::Claude)
    }

    /// Returns the package's file that an edit of this one is for. It fails if there is none.
    pub(super) fn origin(&self, project: &Project, linked: &Linked) -> Result<EditedFile> {
        let shown = &self.shown;
        let (area, name) = &self.place;
        match host::origin_of(linked, project.scope, *area, name, &self.inside) {
            Some(FileOrigin::Packaged(file)) if code::is_manifest(&file.path) => bail!(
                Code::InvalidArgument,
                "`{shown}` says what the package is and needs, so an edit of it cannot be saved";
                "install a copy of the package that has the change"
            ),
            Some(FileOrigin::Packaged(file)) if !ADDED_FILES.contains(&self.inside.as_str()) => {
                Ok(file)
            }
            Some(FileOrigin::Unpackaged(definition)) => bail!(
                Code::InvalidArgument,
                "`{shown}` is a copy of `{}`, which is in no package", definition.shown;
                "make the edit there, and run `skillpm install{} --force`", project.flag()
            ),
            Some(FileOrigin::Packaged(_)) | None => bail!(
                Code::InvalidArgument,
                "`{shown}` is skillpm's own file, and no package's";
                "restore it with `skillpm install{} --force`, which keeps a backup", project.flag()
            ),
        }
    }

    /// Returns the bytes that `output` has for it, with no marker.
    fn bytes_in<'a>(&self, output: &'a HostOutput) -> Option<&'a [u8]> {
        match output.folders.get(&self.place) {
            Some(tree) => Some(&tree.get(self.inside.as_str())?.bytes),
            None => Some(output.files.get(&self.place)?.as_bytes()),
        }
    }

    /// Returns the plain text that `output` has for it.
    pub(super) fn text_in(&self, output: &HostOutput) -> Result<Option<String>> {
        let bytes = self.bytes_in(output);
        bytes.map(|bytes| self.plain_text(bytes)).transpose()
    }

    /// Returns the plain text that is on disk, with no marker.
    pub(super) fn text_on_disk(&self) -> Result<Option<String>> {
        if self.path.exists() && !self.path.is_file() {
            bail!(
                Code::InvalidPath,
                "`{}` is not a file", self.shown;
                "name each file that you edited"
            );
        }
        let Some(bytes) = fs::read_bytes(&self.path)? else {
            return Ok(None);
        };
        let text = self.plain_text(&bytes)?;
        if self.inside.is_root() {
            return Ok(Some(install_record::unmark(&text)));
        }
        Ok(Some(text))
    }

    fn plain_text(&self, bytes: &[u8]) -> Result<String> {
        let hint = "only text can be saved as an edit; `skillpm override PACKAGE:PATH FILE` \
                    replaces any file";
        saved_edit::plain_text(bytes, &self.shown).map_err(|error| {
            let diagnostic = error.first().clone();
            diagnostic.hint(hint).into()
        })
    }

    /// Whether what skillpm last wrote here is what `output` has, so that all else is the user's.
    pub(super) fn was_written_as(&self, project: &Project, output: &HostOutput) -> Result<bool> {
        let (area, name) = &self.place;
        if let Some(text) = output.files.get(&self.place) {
            let found = fs::read_bytes(&self.path)?.unwrap_or_default();
            let marked = install_record::mark(name, text);
            return Ok(install_record::has_same_marker(
                &marked,
                &self.plain_text(&found)?,
            ));
        }

        let record_path = project.area(*area).join(name).join(install_record::FILE);
        let Some(bytes) = fs::read_bytes(&record_path)? else {
            return Ok(false);
        };
        let record = InstallRecord::parse(&bytes, &project.show(&record_path))?;
        let wanted = self.bytes_in(output).map(install_record::digest);
        Ok(record.files.get(&self.inside) == wanted.as_ref())
    }
}

/// Returns the real paths that `typed` may mean: from `cwd`, and from the scope's root as in a hint.
pub(super) fn typed_paths(project: &Project, typed: &str, cwd: &Path) -> [PathBuf; 2] {
    [cwd, &project.root]
        .map(|base| canonicalize_lenient(&expand_user_path(typed, base, &project.settings.home)))
}
