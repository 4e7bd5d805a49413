//! One scope on disk: where its files are, and what it already holds.

pub(crate) mod client;
pub(crate) mod facts;
pub(crate) mod fingerprint;
pub(crate) mod installed;
pub(crate) mod managed;
pub(crate) mod own;
pub(crate) mod trust;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use self::managed::PolicyCache;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::base::digest::Digest;
use crate::base::name::Scope;
use crate::base::path::RelPath;
use crate::base::text;
use crate::formats::definition::{Namespace, document};
use crate::formats::lockfile::{self, Lockfile};
use crate::formats::manifest::edit::Editor;
use crate::formats::manifest::policy::Policy;
use crate::formats::manifest::source::ManifestSource;
use crate::formats::manifest::{self, Manifest};
use crate::formats::{claude_md, install_record};
use crate::host::{self, Area, UserDir};
use crate::link::Layer;
use crate::sys::fs::{self, canonicalize_lenient};
use crate::sys::lock::{Access, Lock};
use crate::sys::settings::Settings;

/// A folder with a `skillpm.toml`, or one that could have it.
#[derive(Clone, Debug)]
pub struct Project {
    pub(crate) root: PathBuf,
    pub(crate) scope: Scope,
    pub(crate) settings: Settings,
    overlaps_user_scope: bool,
    policies: PolicyCache,
}

impl Project {
    /// The project that `folder` is in: the nearest with a manifest, else the git root, else `folder`.
    pub fn open(folder: impl AsRef<Path>, settings: &Settings) -> Result<Self> {
        let folder = dunce::simplified(&fs_err::canonicalize(folder.as_ref())?).to_owned();
        let has_manifest = |at: &&Path| {
            at.join(manifest::FILE).is_file()
                && !at.join(install_record::FILE).exists()
                && **at != settings.config_dir
        };
        // A home folder that is kept in git does not make one project of everything in it.
        let home = canonicalize_lenient(&settings.home);
        let is_git_root = |at: &&Path| at.join(".git").exists() && *at != home;
        let root = folder
            .ancestors()
            .find(has_manifest)
            .or_else(|| folder.ancestors().find(is_git_root))
            .unwrap_or(&folder);
        let overlaps_user_scope = root == settings.config_dir
            || canonicalize_lenient(&root.join(".claude"))
                == canonicalize_lenient(&settings.claude_dir);
        Ok(Self {
            root: root.to_owned(),
            scope: Scope::Project,
            settings: settings.clone(),
            overlaps_user_scope,
            policies: PolicyCache::default(),
        })
    }

    /// The folder that holds the manifest.
    pub fn root(&self) -> &Path {
        &self.root
    }

    pub(crate) fn user(settings: &Settings) -> Self {
        Self {
            root: settings.config_dir.clone(),
            scope: Scope::User,
            settings: settings.clone(),
            overlaps_user_scope: false,
            policies: PolicyCache::default(),
        }
    }

    /// Returns the user scope beside this one, under the same reading of the policies.
    pub(crate) fn user_scope(&self) -> Self {
        Self {
            policies: self.policies.clone(),
            ..Self::user(&self.settings)
        }
    }

    /// Returns whether this project's files are really the user scope's, as in the home directory.
    ///
    /// Such a project has no definitions, settings or packages of its own, and cannot be changed.
    pub(crate) fn overlaps_user_scope(&self) -> bool {
        self.overlaps_user_scope
    }

    /// Returns the administrator's policies. They are read once, so one command sees one version.
    pub(crate) fn policies(&self) -> Result<Vec<Policy>> {
        self.policies.get(&self.settings)
    }

    /// Has the policies read again when next needed. An embedder's project outlives a command, so
    /// each public operation starts with this.
    pub(crate) fn forget_policies(&self) {
        self.policies.clear();
    }

    pub(crate) fn manifest_path(&self) -> PathBuf {
        self.root.join(manifest::FILE)
    }

    pub(crate) fn lock_path(&self) -> PathBuf {
        self.root.join(lockfile::FILE)
    }

    /// This project's place in one `bucket` of the state folder.
    pub(crate) fn state_path(&self, bucket: &str) -> PathBuf {
        self.settings
            .state_dir
            .join(bucket)
            .join(Digest::of(self.root.as_os_str().as_encoded_bytes()).short())
    }

    pub(crate) fn claude_dir(&self) -> PathBuf {
        if self.scope == Scope::User {
            self.settings.claude_dir.clone()
        } else {
            self.root.join(".claude")
        }
    }

    pub(crate) fn instructions_path(&self) -> PathBuf {
        if self.scope == Scope::User {
            &self.settings.claude_dir
        } else {
            &self.root
        }
        .join(claude_md::FILE)
    }

    pub(crate) fn area(&self, area: Area) -> PathBuf {
        let directory = host::directory_of(area);
        if self.scope != Scope::User {
            return RelPath::trusted(directory.project).under(&self.root);
        }

        let settings = &self.settings;
        match directory.user {
            UserDir::Home(path) => RelPath::trusted(path).under(&settings.home),
            UserDir::Claude(path) => RelPath::trusted(path).under(&settings.claude_dir),
            UserDir::Config(path) => {
                RelPath::trusted(path).under(&settings.config_dir.with_file_name(""))
            }
        }
    }

    /// `path` for a person to read.
    pub(crate) fn show(&self, path: &Path) -> String {
        self.settings
            .show(path, (self.scope == Scope::Project).then_some(&self.root))
            .replace(std::path::MAIN_SEPARATOR, "/")
    }

    /// ` -g` for the user scope, to put in a suggested command.
    pub(crate) fn flag(&self) -> &'static str {
        if self.scope == Scope::User { " -g" } else { "" }
    }

    /// The one lock under which this scope is changed.
    pub(crate) fn lock(&self, access: Access) -> Result<Lock> {
        Lock::wait(
            &self.root,
            access,
            &format!("`{}`", self.root.display()),
            &self.settings,
        )
    }

    /// The manifest, which is empty if there is none yet.
    pub(crate) fn manifest(&self) -> Result<Manifest> {
        let path = self.manifest_path();
        Manifest::parse(
            &fs::read_text(&path)?.unwrap_or_default(),
            &self.show(&path),
        )
    }

    /// The same, open for editing.
    pub(crate) fn editor(&self) -> Result<Editor> {
        let path = self.manifest_path();
        Editor::new(fs::read_text(&path)?.unwrap_or_default(), self.show(&path))
    }

    /// The lock, if there is one, and its merge conflict, if it has one.
    pub(crate) fn lockfile(&self) -> Result<Option<(Lockfile, Option<Diagnostic>)>> {
        let path = self.lock_path();
        fs::read_text(&path)?
            .map(|source| Lockfile::parse(&source, &self.show(&path)))
            .transpose()
    }

    /// What this scope brings to a link under `editor`'s manifest, less its packages.
    pub(crate) fn layer(&self, editor: &Editor) -> Result<Layer> {
        self.layer_from(editor.text(), &Namespace::BOTH)
    }

    /// The same under the manifest on disk, with its own definitions in `spaces` alone.
    pub(crate) fn saved_layer(&self, spaces: &[Namespace]) -> Result<Layer> {
        if self.overlaps_user_scope() {
            return Ok(Layer::default());
        }
        self.layer_from(
            fs::read_text(&self.manifest_path())?.unwrap_or_default(),
            spaces,
        )
    }

    fn layer_from(&self, source: String, spaces: &[Namespace]) -> Result<Layer> {
        let path = self.show(&self.manifest_path());
        let manifest = Manifest::parse(&source, &path)?;
        Ok(Layer {
            source: ManifestSource { path, text: source },
            claude_dir: self.show(&self.claude_dir()),
            own: own::read(&self.claude_dir(), self.scope, spaces, &|path| {
                self.show(path)
            }),
            packages: Vec::new(),
            patch_texts: self.patch_texts(&manifest)?,
            manifest,
        })
    }

    fn patch_texts(&self, manifest: &Manifest) -> Result<BTreeMap<RelPath, String>> {
        let mut texts = BTreeMap::new();
        for (name, path) in manifest.patches.iter().flat_map(|(name, patch)| {
            patch
                .prepend
                .iter()
                .chain(&patch.append)
                .map(move |path| (name, path))
        }) {
            let file = canonicalize_lenient(&path.under(&self.root));
            // A repository must not get a file from elsewhere on this machine into a prompt.
            if self.scope == Scope::Project && !file.starts_with(&self.root) {
                bail!(Code::Todo,
                    "the patch of `{name}` names `{path}`, which is a link out of the project";
                    "replace the link with a copy"
                );
            }
            if fs_err::metadata(&file)
                .is_ok_and(|metadata| metadata.len() > document::MAX_BYTES as u64)
            {
                bail!(
                    Code::Todo,
                    "`{path}` is over the limit of 2 MiB for one definition"
                );
            }
            match fs::read_text(&file)? {
                Some(found) => texts.insert(path.clone(), text::lf(&found).into_owned()),
                None => {
                    bail!(Code::Todo,
                        "the patch of `{name}` names `{path}`, which does not exist";
                        "create it, or run `skillpm patch {name} --remove`"
                    )
                }
            };
        }
        Ok(texts)
    }
}
