//! The caches that build tools get in the sandbox, in place of the user's own.
//!
//! A cache holds code that its tool runs without checking it again. So what a command writes goes
//! to a directory that only this workspace's sandboxes are pointed at.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::base::digest::Digest;
use crate::sys::cache::CacheDir;
use crate::sys::fs::canonicalize_lenient;
use crate::sys::settings::Settings;

/// Where one tool keeps what it has downloaded or built.
struct ToolCache {
    /// The variable that moves it.
    variable: &'static str,
    /// Where it is without that, from the user's home.
    default: &'static str,
    /// Its name among the sandbox's caches.
    name: &'static str,
}

const XDG: ToolCache = ToolCache::new("XDG_CACHE_HOME", ".cache", "xdg");
const CARGO: ToolCache = ToolCache::new("CARGO_HOME", ".cargo", "cargo");
const GRADLE: ToolCache = ToolCache::new("GRADLE_USER_HOME", ".gradle", "gradle");

/// A tool that follows `XDG_CACHE_HOME` is listed too if it must write to what is there already.
const TOOL_CACHES: [ToolCache; 14] = [
    XDG,
    CARGO,
    GRADLE,
    ToolCache::new("npm_config_cache", ".npm", "npm"),
    ToolCache::new("NPM_CONFIG_CACHE", ".npm", "npm"),
    ToolCache::new("npm_config_devdir", ".cache/node-gyp", "node-gyp"),
    ToolCache::new("YARN_CACHE_FOLDER", ".cache/yarn", "yarn"),
    ToolCache::new("BUN_INSTALL_CACHE_DIR", ".bun/install/cache", "bun"),
    ToolCache::new("DENO_DIR", ".cache/deno", "deno"),
    ToolCache::new("PIP_CACHE_DIR", ".cache/pip", "pip"),
    ToolCache::new("UV_CACHE_DIR", ".cache/uv", "uv"),
    ToolCache::new("PRE_COMMIT_HOME", ".cache/pre-commit", "pre-commit"),
    ToolCache::new("GOCACHE", ".cache/go-build", "go-build"),
    ToolCache::new("GOPATH", "go", "go"),
];

impl ToolCache {
    const fn new(variable: &'static str, default: &'static str, name: &'static str) -> Self {
        Self {
            variable,
            default,
            name,
        }
    }

    /// Returns where the user's own is.
    fn of_user(&self, settings: &Settings) -> PathBuf {
        let path = settings.var(self.variable).unwrap_or(self.default);
        canonicalize_lenient(&settings.home.join(path))
    }
}

/// The caches of one workspace's sandboxes. They last until `cache prune`.
pub(super) struct SandboxCaches {
    directory: PathBuf,
    settings: Settings,
}

impl SandboxCaches {
    /// Returns those of the workspace at `root`. Their directory may not exist yet.
    pub(super) fn of(root: &Path, settings: &Settings) -> Self {
        let id = Digest::of(root.as_os_str().as_encoded_bytes());
        Self {
            directory: canonicalize_lenient(&CacheDir::Sandboxes.path(settings)).join(id.short()),
            settings: settings.clone(),
        }
    }

    /// Returns the directory that holds them all.
    pub(super) fn directory(&self) -> &Path {
        &self.directory
    }

    /// Returns the variables that point tools at them. A cache of the user's that is in `writable`
    /// is used as it is.
    pub(super) fn variables(&self, writable: &[PathBuf]) -> Vec<(&'static str, OsString)> {
        // The project is on another mount, and uv warns whenever it cannot link a file into it.
        let mut variables = vec![("UV_LINK_MODE", "copy".into())];
        for cache in &TOOL_CACHES {
            let of_user = cache.of_user(&self.settings);
            if writable.iter().any(|folder| of_user.starts_with(folder)) {
                variables.push((cache.variable, of_user.into()));
            } else {
                variables.push((cache.variable, self.directory.join(cache.name).into()));
            }
        }
        variables
    }

    /// Returns the arguments with which bubblewrap links the user's settings and downloads in.
    pub(super) fn seeding_arguments(&self) -> Vec<OsString> {
        let directory = OsString::from(&self.directory);
        let mut arguments = vec!["--bind".into(), directory.clone(), directory.clone()];
        arguments.extend(["sh", "-c", include_str!("caches.sh"), "sh"].map(Into::into));
        arguments.push(directory);
        for cache in [XDG, CARGO, GRADLE] {
            arguments.push(cache.of_user(&self.settings).into());
        }
        arguments
    }
}
