//! Running commands in bubblewrap, with a survey before the first and checks after the last.
//!
//! Both run git and read whole directories, so they are done on another thread. Only a command
//! that is about to start or has just ended waits for them.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use super::git::Mirror;
use super::journal::{self, Journal, KILLED, SCRATCH};
use super::layout::SandboxLayout;
use super::mounts;
use super::protect::Janitor;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::runtime::workspace::blocking::run_to_completion;
use crate::runtime::workspace::launcher::Launcher;
use crate::runtime::workspace::process::{ProcessExit, ProcessGroup, ProcessOutput};
use crate::runtime::workspace::sandbox::context::{SandboxContext, with_line};
use crate::sys::fs::{self, canonicalize_lenient};
use crate::sys::lock::{Access, Lock};

/// The options of every sandbox.
const ISOLATION: &str = "--unshare-pid --unshare-ipc --die-with-parent --cap-drop ALL \
                         --ro-bind / / --dev /dev --proc /proc";
/// A command with a namespace of its own could rename what a mount protects. These options prevent
/// that, and need bubblewrap 0.8.
const NO_NAMESPACES: &str = "--unshare-user --disable-userns";

const PROBE_TIMEOUT: Duration = Duration::from_secs(20);
/// How long the processes of a killed command are given to disappear.
const EXIT_TIMEOUT: Duration = Duration::from_secs(10);

/// One session's sandbox.
pub(crate) struct Bubblewrap {
    options: String,
    context: SandboxContext,
    state: Mutex<SandboxState>,
    /// It holds the scratch directory, the mirrors and the journal.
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
    mounts: Vec<OsString>,
    layout: SandboxLayout,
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
    pub(crate) fn new(options: String, context: SandboxContext) -> Result<Self> {
        for notice in journal::recover(&context.directory) {
            context.events.notify(notice);
        }

        let settings = context.directory.settings();
        let sandboxes = context.directory.sandboxes();
        fs::create_private_dir(&sandboxes)?;
        let own_dir = tempfile::tempdir_in(sandboxes)?;
        let lock = Lock::wait(own_dir.path(), Access::Exclusive, "the sandbox", settings)?;
        fs_err::create_dir(own_dir.path().join(SCRATCH))?;

        // Only what exists can be mounted.
        fs_err::create_dir_all(&context.paths.hand_over)?;
        let cache = canonicalize_lenient(&settings.cache_dir);
        for readable in &context.paths.readable {
            if readable.starts_with(&cache) {
                fs_err::create_dir_all(readable)?;
            }
        }

        Ok(Self {
            options,
            context,
            state: Mutex::default(),
            own_dir,
            _lock: lock,
        })
    }

    /// Runs `line`. What was undone or held back afterwards is added to its output, for the model.
    pub(crate) async fn run(
        self: Arc<Self>,
        line: &str,
        timeout: Duration,
    ) -> Result<ProcessOutput> {
        let sandbox = self.clone();
        let mut command = run_to_completion(move || sandbox.enter()).await?;

        // Bubblewrap dies with the thread that starts it, so that has to be this one.
        let launcher = &self.context.launcher;
        let mut bwrap = launcher.system_command("bwrap");
        bwrap
            .args(self.options.split_whitespace())
            .args(&command.mounts)
            .arg("bash");
        let group = ProcessGroup::spawn(with_line(bwrap.into(), line))?;
        command.group = group.id();
        let mut output = group.finish("", timeout, launcher.redactor()).await?;

        for notice in run_to_completion(move || command.leave()).await {
            output.stderr += &format!("\n[{}]", notice.message());
        }
        Ok(output)
    }

    /// Counts one more command in. If no other is running, that begins a batch.
    fn enter(self: &Arc<Self>) -> Result<RunningCommand> {
        let mut state = self.state();
        let batch = match state.batch.take() {
            Some(batch) => batch,
            None => self
                .begin_batch(&mut state)
                .map_err(|error| error.context("cannot set up the sandbox"))?,
        };

        state.running += 1;
        Ok(RunningCommand {
            mounts: state.batch.insert(batch).mounts.clone(),
            sandbox: Some(self.clone()),
            group: None,
        })
    }

    fn begin_batch(&self, state: &mut SandboxState) -> Result<Batch> {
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
        }

        let journal = &mut state.journal;
        journal.begin(&layout.existing, &self.context.set_aside, own_dir)?;
        let scratch = own_dir.join(SCRATCH);
        Ok(Batch {
            mounts: mounts::arguments(&self.context, &scratch, &layout, &journal.mirrors),
            layout,
            _janitor: janitor,
        })
    }

    /// Counts one command out. After the last, checks what they did and returns what it found.
    fn leave(&self) -> Vec<Diagnostic> {
        let mut state = self.state();
        state.running -= 1;
        if state.running > 0 {
            return Vec::new();
        }
        let Some(batch) = state.batch.take() else {
            return Vec::new();
        };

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

        for notice in &notices {
            context.events.notify(notice.clone());
        }
        notices
    }

    fn state(&self) -> MutexGuard<'_, SandboxState> {
        self.state.lock().expect("no holder panics")
    }
}

/// A command that is counted as running. Dropping it, as an interrupted turn does, still runs the
/// checks.
struct RunningCommand {
    mounts: Vec<OsString>,
    /// `None` once it has been counted out.
    sandbox: Option<Arc<Bubblewrap>>,
    /// Its process group, once it has been started.
    group: Option<u32>,
}

impl RunningCommand {
    fn leave(&mut self) -> Vec<Diagnostic> {
        let Some(sandbox) = self.sandbox.take() else {
            return Vec::new();
        };
        if let Some(group) = self.group {
            wait_for_exit(group);
        }
        sandbox.leave()
    }
}

impl Drop for RunningCommand {
    fn drop(&mut self) {
        self.leave();
    }
}

/// Waits until the killed process group `group` is gone. The sandbox's first process is in it, and
/// the kernel ends that one only after every other in the sandbox.
fn wait_for_exit(group: u32) {
    let group = group.to_string();
    let deadline = Instant::now() + EXIT_TIMEOUT;
    while has_live_member(&group) && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(1));
    }
}

fn has_live_member(group: &str) -> bool {
    for process in std::fs::read_dir("/proc").into_iter().flatten().flatten() {
        let Ok(stat) = std::fs::read_to_string(process.path().join("stat")) else {
            continue;
        };
        // The program's name is in parentheses, and may hold anything.
        let after_name = stat.rsplit(')').next().unwrap_or_default();
        let fields: Vec<_> = after_name.split_whitespace().take(3).collect();
        if let [state, _parent, its_group] = fields[..]
            && its_group == group
            && state != "Z"
        {
            return true;
        }
    }
    false
}
