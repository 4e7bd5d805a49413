//! The sandbox on Linux.
//!
//! Mounts prevent what they can. What they cannot is checked when the last running command has ended, and
//! only then do the commands' changes to git reach the real repository. So nothing is checked while it can
//! still change, and a kill leaves git as it was.

mod copy;
mod git_files;
mod index;
mod janitor;
mod journal;
mod layout;
mod mirror;
mod mounts;
mod nested;
mod placeholder;
mod protection;
mod stored_path;
mod watch;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use self::janitor::Janitor;
use self::journal::Journal;
pub(crate) use self::journal::recover;
use self::layout::Layout;
use self::mirror::Mirror;
use super::{Context, with_line};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::runtime::history;
use crate::runtime::process::{Finished, Group, Launcher};
use crate::sys::fs::canonicalize_lenient;
use crate::sys::lock::{Access, Lock};

/// The options of every sandbox.
const ISOLATION: &str = "--unshare-pid --unshare-ipc --die-with-parent --cap-drop ALL \
                         --ro-bind / / --dev /dev --proc /proc";
/// A command with a namespace of its own could rename what is protected by a mount. They need bubblewrap 0.8.
const NO_NAMESPACES: &str = "--unshare-user --disable-userns";

/// The folder that a command sees as `/tmp`, in a sandbox's own.
const SCRATCH: &str = "tmp";

/// One session's sandbox.
pub(super) struct Bubblewrap {
    options: String,
    context: Context,
    state: Mutex<State>,
    /// It holds the scratch folder, the mirrors and the journal.
    folder: tempfile::TempDir,
    /// Tells other runs that the folder is in use.
    _lock: Lock,
}

#[derive(Default)]
struct State {
    /// How many commands are running. They share one `opening`.
    running: usize,
    opening: Option<Opening>,
    journal: Journal,
    /// The repositories that commands have made. They stay theirs to change, and are checked each time.
    made: BTreeSet<PathBuf>,
}

/// What is in place from the start of a command until none is running.
struct Opening {
    arguments: Vec<OsString>,
    layout: Layout,
    _janitor: Janitor,
}

impl Bubblewrap {
    /// The strictest options with which bubblewrap works here, or why it does not.
    pub(super) async fn probe(launcher: &Launcher) -> Result<String, String> {
        let mut complaint = String::new();
        for options in [format!("{ISOLATION} {NO_NAMESPACES}"), ISOLATION.to_owned()] {
            let mut probe = launcher.system_command("bwrap");
            probe
                .args(options.split_whitespace())
                .args(["--chdir", "/", "bash", "-c", ":"]);
            let group = Group::spawn(probe.into()).map_err(|_| "bubblewrap is not installed")?;
            match group
                .finish("", Duration::from_secs(20), &launcher.redactor)
                .await
            {
                Ok(finished) if finished.code == Some(0) => return Ok(options),
                Ok(finished) => complaint = finished.stderr,
                Err(error) => complaint = error.to_string(),
            }
        }
        Err(format!(
            "bubblewrap does not work here ({})",
            complaint.trim()
        ))
    }

    pub(super) fn new(options: String, context: Context) -> Result<Self> {
        for notice in recover(&context.project) {
            context.notify(notice);
        }

        let sandboxes = journal::sandboxes(&context.project);
        history::make_private(&sandboxes)?;
        let folder = tempfile::tempdir_in(sandboxes)?;
        let lock = Lock::wait(
            folder.path(),
            Access::Exclusive,
            "the sandbox",
            &context.project.settings,
        )?;
        fs_err::create_dir(folder.path().join(SCRATCH))?;

        fs_err::create_dir_all(&context.path_policy.hand_over)?;
        let cache = canonicalize_lenient(&context.project.settings.cache_dir);
        for readable in context
            .path_policy
            .readable
            .iter()
            .filter(|folder| folder.starts_with(&cache))
        {
            fs_err::create_dir_all(readable)?;
        }
        Ok(Self {
            options,
            context,
            state: Mutex::default(),
            folder,
            _lock: lock,
        })
    }

    /// Runs `line`. What was undone or held back afterwards is added to its output, for the model.
    pub(super) async fn run(&self, line: &str, timeout: Duration) -> Result<Finished> {
        let launcher = &self.context.launcher;
        let mut bwrap = launcher.system_command("bwrap");
        bwrap
            .args(self.options.split_whitespace())
            .args(self.enter()?)
            .arg("bash");
        let mut visit = Visit {
            sandbox: self,
            group: None,
            has_left: false,
        };

        let group = Group::spawn(with_line(bwrap.into(), line))?;
        visit.group = group.id();
        let mut finished = group.finish("", timeout, &launcher.redactor).await?;
        for notice in visit.leave() {
            finished.stderr += &format!("\n[{}]", notice.message);
        }
        Ok(finished)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("no holder panics")
    }

    /// Counts one more command in, and returns the mounts for it.
    fn enter(&self) -> Result<Vec<OsString>> {
        let mut state = self.state();
        let opening = match state.opening.take() {
            Some(opening) => opening,
            None => self
                .open(&mut state)
                .map_err(|error| error.context("cannot set up the sandbox"))?,
        };
        state.running += 1;
        Ok(state.opening.insert(opening).arguments.clone())
    }

    fn open(&self, state: &mut State) -> Result<Opening> {
        let folder = self.folder.path();
        let layout = Layout::survey(&self.context, &state.made);
        let janitor = Janitor::start(&layout.protection, folder, &self.context)?;

        let journal = &mut state.journal;
        journal
            .mirrors
            .retain(|mirror| layout.git_dirs.contains(mirror.real()));
        for git_dir in &layout.git_dirs {
            if !journal
                .mirrors
                .iter()
                .any(|mirror| mirror.real() == git_dir)
            {
                journal
                    .mirrors
                    .push(Mirror::new(git_dir, &tempfile::tempdir_in(folder)?.keep()));
            }
        }
        for mirror in &mut journal.mirrors {
            mirror.pull()?;
            mirror.ignore(&layout.placeholders_in(mirror.real()))?;
        }
        journal.begin(&layout.existing, &self.context.set_aside, folder)?;

        let arguments = mounts::arguments(
            &self.context,
            &folder.join(SCRATCH),
            &layout,
            &journal.mirrors,
        );
        Ok(Opening {
            arguments,
            layout,
            _janitor: janitor,
        })
    }

    /// Counts one command out. After the last, it checks what they did and returns what there is to say.
    fn leave(&self) -> Vec<Diagnostic> {
        let mut state = self.state();
        state.running -= 1;
        if state.running > 0 {
            return Vec::new();
        }
        let Some(opening) = state.opening.take() else {
            return Vec::new();
        };

        let Context {
            project,
            launcher,
            set_aside,
            ..
        } = &self.context;
        let mut notices = Vec::new();
        for watch in &opening.layout.protection.watched {
            notices.extend(watch.restore(set_aside, project));
        }
        let sweep = state
            .journal
            .settle(self.folder.path(), project, launcher, None);
        state.made = sweep.harmless;
        notices.extend(sweep.notices);

        for notice in &notices {
            self.context.notify(notice.clone());
        }
        notices
    }
}

/// One command's stay in the sandbox. Dropping it, as an interrupted turn does, still runs the checks.
struct Visit<'a> {
    sandbox: &'a Bubblewrap,
    group: Option<u32>,
    has_left: bool,
}

impl Visit<'_> {
    fn leave(&mut self) -> Vec<Diagnostic> {
        if std::mem::replace(&mut self.has_left, true) {
            return Vec::new();
        }
        if let Some(group) = self.group {
            wait_for_end(group);
        }
        self.sandbox.leave()
    }
}

impl Drop for Visit<'_> {
    fn drop(&mut self) {
        self.leave();
    }
}

/// Waits until the killed process group `group` is gone. The sandbox's first process is in it, and the kernel
/// ends that one only after every other in the sandbox.
fn wait_for_end(group: u32) {
    let group = group.to_string();
    let deadline = Instant::now() + Duration::from_secs(10);
    while has_live_member(&group) && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(1));
    }
}

fn has_live_member(group: &str) -> bool {
    for process in std::fs::read_dir("/proc").into_iter().flatten().flatten() {
        let Ok(stat) = std::fs::read_to_string(process.path().join("stat")) else {
            continue;
        };
        let fields: Vec<_> = stat
            .rsplit(')')
            .next()
            .unwrap_or_default()
            .split_whitespace()
            .take(3)
            .collect();
        if matches!(fields[..], [state, _parent, its_group] if its_group == group && state != "Z") {
            return true;
        }
    }
    false
}
