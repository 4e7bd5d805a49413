//! Running commands in bubblewrap, with a survey before the first and checks after the last.
//!
//! Both run git and read whole directories, so they are done on another thread. Only a command
//! that is about to start or has just ended waits for them.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use super::caches::SandboxCaches;
use super::confinement::Confinement;
use super::git::{Checkout, Mirror};
use super::journal::{self, Journal, KILLED, LOCKED};
use super::layout::SandboxLayout;
use super::mounts::Mounts;
use super::protect::Janitor;
use super::state_files::StateFiles;
use super::writable;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::runtime::workspace::blocking::run_to_completion;
use crate::runtime::workspace::launcher::Launcher;
use crate::runtime::workspace::process::{ProcessExit, ProcessGroup};
use crate::runtime::workspace::sandbox::context::{SandboxContext, with_line};
use crate::runtime::workspace::sandbox::tmp::PrivateTmp;
use crate::sys::fs::{self, canonicalize_lenient};
use crate::sys::lock::{Access, Lock};
use crate::sys::{atomic, cache};

/// The options of every sandbox.
const ISOLATION: &str = "--unshare-pid --unshare-ipc --die-with-parent --cap-drop ALL \
                         --ro-bind / / --dev /dev --proc /proc";
/// A command with a namespace of its own could rename what a mount protects. These options prevent
/// that, and need bubblewrap 0.8.
const NO_NAMESPACES: &str = "--unshare-user --disable-userns";

const PROBE_TIMEOUT: Duration = Duration::from_secs(20);

/// One session's sandbox.
pub(crate) struct Bubblewrap {
    options: String,
    context: SandboxContext,
    tmp: Arc<PrivateTmp>,
    caches: SandboxCaches,
    state: Mutex<SandboxState>,
    /// It holds the mirrors and the journal.
    own_dir: tempfile::TempDir,
    /// Tells other runs that `own_dir` is in use.
    _lock: Lock,
}

/// What changes as commands come and go.
#[derive(Default)]
struct SandboxState {
    /// How many commands are running. They share one `batch`.
    running: usize,
    batch: Option<Batch>,
    journal: Journal,
    /// The repositories that commands have made. They stay theirs to change, and are checked after
    /// each batch.
    made_repositories: BTreeSet<PathBuf>,
}

/// What is in place from the start of a command until none is running.
struct Batch {
    layout: SandboxLayout,
    writable: Vec<PathBuf>,
    checkout: Option<Checkout>,
    _janitor: Janitor,
}

impl Bubblewrap {
    /// Returns the strictest options with which bubblewrap works here, or why it does not work.
    pub(crate) async fn probe(launcher: &Launcher) -> Result<String, String> {
        let mut complaint = String::new();
        for options in [format!("{ISOLATION} {NO_NAMESPACES}"), ISOLATION.to_owned()] {
            let mut probe = launcher.system_command("bwrap");
            probe
                .args(options.split_whitespace())
                .args(["--chdir", "/", "bash", "-c", ":"]);
            let Ok(group) = ProcessGroup::spawn(probe.into()) else {
                return Err("bubblewrap is not installed".to_owned());
            };
            match group.finish("", PROBE_TIMEOUT, launcher.redactor()).await {
                Ok(output) if output.exit == ProcessExit::Code(0) => return Ok(options),
                Ok(output) => complaint = output.stderr,
                Err(error) => complaint = error.to_string(),
            }
        }

        let complaint = complaint.trim();
        Err(format!("bubblewrap does not work here ({complaint})"))
    }

    /// Makes a sandbox with the `options` that `probe` found, after finishing any that was killed.
    pub(crate) fn new(
        options: String,
        context: SandboxContext,
        tmp: Arc<PrivateTmp>,
    ) -> Result<Self> {
        for notice in journal::recover(&context.directory) {
            context.events.notify(notice);
        }

        let settings = context.directory.settings();
        let sandboxes = context.directory.sandboxes();
        fs::create_private_dir(&sandboxes)?;
        let own_dir = tempfile::tempdir_in(sandboxes)?;
        let lock = Lock::wait(own_dir.path(), Access::Exclusive, "the sandbox", settings)?;
        fs_err::create_dir(own_dir.path().join(LOCKED))?;

        // Only what exists can be mounted.
        fs_err::create_dir_all(&context.paths.hand_over)?;
        fs_err::create_dir_all(&context.paths.package_data)?;
        fs_err::create_dir_all(tmp.directory())?;
        let cache = canonicalize_lenient(&settings.cache_dir);
        for readable in &context.paths.readable {
            if readable.starts_with(&cache) {
                fs_err::create_dir_all(readable)?;
            }
        }

        let sandbox = Self {
            caches: SandboxCaches::of(context.directory.root(), settings),
            options,
            context,
            tmp,
            state: Mutex::default(),
            own_dir,
            _lock: lock,
        };
        sandbox.seed_caches();
        Ok(sandbox)
    }

    /// Starts `line` in `directory`.
    pub(crate) async fn start(
        self: Arc<Self>,
        line: &str,
        directory: &Path,
    ) -> Result<(ProcessGroup, Confinement)> {
        let sandbox = self.clone();
        let entered = run_to_completion(move || sandbox.enter()).await;
        let (mounts, mut confinement) =
            entered.map_err(|error| error.context("cannot set up the sandbox"))?;

        // Bubblewrap dies with the thread that starts it, so that has to be this one.
        let mut bwrap = self.command();
        bwrap.args(mounts).arg("--chdir").arg(directory).arg("bash");
        let group = ProcessGroup::spawn(with_line(bwrap.into(), line))?;
        confinement.group = group.id();
        Ok((group, confinement))
    }

    /// Writes a file for a tool, which is outside the sandbox.
    ///
    /// A command in the background may have put a link on the way since `path` was judged. So a
    /// link is followed only to where that command could write by itself.
    pub(crate) fn replace_file(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        let paths = &self.context.paths;
        let real = canonicalize_lenient(path);
        if real != path && (!real.starts_with(&paths.root) || paths.is_protected(&real)) {
            bail!(
                Code::PermissionDenied,
                "`{}` goes through a link. To change its target, name `{}`.",
                path.display(),
                real.display()
            );
        }
        atomic::replace_past_no_link(&real, bytes)
    }

    fn command(&self) -> Command {
        let mut bwrap = self.context.launcher.system_command("bwrap");
        bwrap.args(self.options.split_whitespace());
        bwrap
    }

    /// Counts one more command in, and returns its mounts. If no other is running, that begins a
    /// batch.
    fn enter(self: &Arc<Self>) -> Result<(Vec<OsString>, Confinement)> {
        let mut guard = self.state();
        let state = &mut *guard;
        let batch = match state.batch.take() {
            Some(batch) => batch,
            None => self.begin_batch(state)?,
        };
        let batch = state.batch.insert(batch);

        // Without a stand-in, all of `.claude` is read-only.
        let state_files = StateFiles::copy(&self.context, self.own_dir.path()).unwrap_or_default();
        let mounts = Mounts {
            context: &self.context,
            layout: &batch.layout,
            mirrors: &state.journal.mirrors,
            trees: &state.journal.trees,
            tmp: &self.tmp,
            caches: &self.caches,
            writable: &batch.writable,
            state_files: state_files.as_ref(),
        };
        let arguments = mounts.arguments();

        state.running += 1;
        let sandbox = self.clone();
        let leave = Box::new(move || sandbox.leave(state_files));
        let confinement = Confinement::new(leave, self.context.events.clone());
        Ok((arguments, confinement))
    }

    /// Makes the caches, or brings their links up to date. Without them only builds fail, so no
    /// failure here stops a command.
    fn seed_caches(&self) {
        let settings = self.context.directory.settings();
        if cache::create_dir(settings, self.caches.directory()).is_ok() {
            drop(
                self.command()
                    .args(self.caches.seeding_arguments())
                    .output(),
            );
        }
    }

    fn begin_batch(&self, state: &mut SandboxState) -> Result<Batch> {
        if !self.caches.directory().exists() {
            self.seed_caches();
        }

        let own_dir = self.own_dir.path();
        let layout = SandboxLayout::survey(&self.context, &state.made_repositories);
        let janitor = Janitor::start(&layout.protection, &own_dir.join(KILLED), &self.context)?;

        let mirrors = &mut state.journal.mirrors;
        mirrors.retain(|mirror| layout.git_dirs.contains(mirror.real()));
        for git_dir in &layout.git_dirs {
            if !mirrors.iter().any(|mirror| mirror.real() == git_dir) {
                mirrors.push(Mirror::new(git_dir, &tempfile::tempdir_in(own_dir)?.keep()));
            }
        }
        for mirror in mirrors.iter_mut() {
            mirror.pull()?;
            mirror.ignore(&layout.placeholders_in(mirror.real()))?;
            if mirror.is_linked() {
                mirror.lock_work_tree()?;
            }
        }

        let journal = &mut state.journal;
        journal.trees.pull(&journal.mirrors, &layout.existing)?;
        journal.begin(&layout.existing, &self.context.set_aside, own_dir)?;
        Ok(Batch {
            writable: writable::folders(&self.context, &layout),
            checkout: Checkout::current(&self.context),
            layout,
            _janitor: janitor,
        })
    }

    /// Counts one command out, and after the last checks what they did. Returns what it found, which
    /// it has told the user.
    fn leave(&self, state_files: Option<StateFiles>) -> Vec<Diagnostic> {
        let mut state = self.state();
        let mut notices = Vec::new();
        if let Some(files) = state_files {
            notices.extend(files.carry_back(&self.context));
        }

        state.running -= 1;
        if state.running == 0
            && let Some(batch) = state.batch.take()
        {
            notices.extend(self.end_batch(&batch, &mut state));
        }

        for notice in &notices {
            self.context.events.notify(notice.clone());
        }
        notices
    }

    fn end_batch(&self, batch: &Batch, state: &mut SandboxState) -> Vec<Diagnostic> {
        let context = &self.context;
        let mut notices = Vec::new();
        for watch in &batch.layout.protection.watched {
            notices.extend(watch.restore(&context.set_aside, &context.directory));
        }
        let own_dir = self.own_dir.path();
        let sweep = state
            .journal
            .settle(own_dir, &context.directory, &context.launcher, None);
        state.made_repositories = sweep.harmless;
        notices.extend(sweep.notices);

        if let Some(checkout) = &batch.checkout {
            notices.extend(checkout.left_behind(context));
        }
        notices
    }

    fn state(&self) -> MutexGuard<'_, SandboxState> {
        self.state.lock().expect("no holder panics")
    }
}
