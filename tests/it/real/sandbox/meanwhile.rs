//! What happens while a sandboxed command runs: other commands, other runs, the user's own work, or
//! a signal.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Child;

use super::{MARK, RUN, call_of, has_escaped, names, repository};
use crate::support::*;

/// Holds a sandboxed command at a `$PAUSE` in its script, until the test lets it go on.
struct Pause(TcpListener);

impl Pause {
    /// Returns `world` with `$PAUSE` defined, and the pause that it leads to.
    fn of(world: World) -> (World, Self) {
        let listener = http::listen();
        let port = listener.local_addr().unwrap().port();
        world.write(
            "../pause",
            format!("exec 3<>/dev/tcp/127.0.0.1/{port}; echo >&3; read <&3"),
        );
        let pause = format!("bash {}", world.path("../pause").display());
        (world.env("PAUSE", pause), Self(listener))
    }

    /// Waits for a command to get there.
    fn reached(&self) -> TcpStream {
        let (stream, _) = self.0.accept().unwrap();
        BufReader::new(&stream)
            .read_line(&mut String::new())
            .unwrap();
        stream
    }
}

/// Lets a paused command go on.
fn resume(mut command: TcpStream) {
    command.write_all(b"\n").unwrap();
}

/// Starts a run of one script.
fn start(world: &World, script: &str) -> (Child, Model) {
    let model = Model::calling(&[call_of(world, script)]);
    (world.using(&model).spawn(RUN), model)
}

#[test]
#[ignore = "needs bwrap"]
fn parallel_commands_share_one_repository() {
    let (world, pause) = Pause::of(repository());
    let commit = call_of(
        &world,
        "$PAUSE; f=$(mktemp -p .); git add $f; git commit -qm work; $PAUSE",
    );
    let model = Model::new(move |request| match (&*request.who(), request.turn()) {
        ("main", 0) => calls(vec![delegate("worker"); 2]),
        ("worker", 0) => calls([commit.clone()]),
        _ => say("done"),
    });
    let run = world
        .own_agent("worker", "", "IDENTITY=worker")
        .using(&model)
        .spawn(RUN);

    let both = [pause.reached(), pause.reached()];
    let committed = both.map(|command| {
        resume(command);
        pause.reached()
    });
    for command in committed {
        resume(command);
    }
    Output::of(run).exits(0).never_says("warning");
    assert_eq!(
        world.shell("git status --short -uno; git log --format=%s"),
        "work\nwork\nchange\n"
    );
}

#[test]
#[ignore = "needs bwrap"]
fn the_end_of_one_run_does_not_unprotect_another() {
    let (world, pause) = Pause::of(repository());
    let (first, _model) = start(&world, "$PAUSE");
    let first_command = pause.reached();
    let (second, _model) = start(&world, "$PAUSE; echo x > .mcp.json; mkdir -p .claude/x");
    let second_command = pause.reached();
    assert_eq!(world.git(".", "status --short"), "");

    resume(first_command);
    Output::of(first).exits(0);
    resume(second_command);
    Output::of(second).exits(0);
    assert_eq!(names(&world), ".git a");
}

#[test]
#[ignore = "needs bwrap"]
fn what_the_user_does_meanwhile_is_kept() {
    let (world, pause) = Pause::of(repository());
    let (run, _model) = start(
        &world,
        "echo two > a; git commit -qam theirs; git branch side; $PAUSE",
    );
    let command = pause.reached();
    world.shell("touch b; git add b; git commit -qm mine");
    world.shell("git worktree add -q tree; echo {} > .claude/settings.json");
    resume(command);

    Output::of(run)
        .exits(0)
        .stderr_has("`refs/heads/main`")
        .stderr_has("dropped its own change");
    assert_eq!(
        world.shell("git log -1 --format=%s; git log -1 --format=%s side; git ls-files"),
        "mine\ntheirs\na\nb\n"
    );
    assert!(world.exists("tree/.git"));
    assert!(world.exists(".claude/settings.json"));
}

#[test]
#[ignore = "needs bwrap"]
fn the_users_settings_meanwhile_win_over_a_commands_upstream() {
    let (world, pause) = Pause::of(repository());
    let (run, _model) = start(&world, "git branch -t x; git branch -t y; $PAUSE");
    let command = pause.reached();
    world.shell("git config branch.x.merge refs/heads/mine");
    resume(command);

    Output::of(run).exits(0).stderr_has("`branch.x.merge`");
    assert_eq!(
        world.shell("git config branch.x.merge; git config branch.y.merge"),
        "refs/heads/mine\nrefs/heads/main\n"
    );
}

#[test]
#[ignore = "needs bwrap"]
fn a_look_at_the_status_meanwhile_costs_no_commit() {
    let (world, pause) = Pause::of(repository());
    let (run, _model) = start(&world, "touch b; git add b; git commit -qm theirs; $PAUSE");
    let command = pause.reached();
    world.shell("touch -d yesterday a; git status");
    resume(command);

    Output::of(run).exits(0).never_says("warning");
    assert_eq!(
        world.shell("git status --short; git log -1 --format=%s"),
        "theirs\n"
    );
}

/// Stashes the user's work, leaves all that it can, and waits.
const LEAVES_MUCH: &str = "git stash -q; git init -q sub; git -C sub commit -q --allow-empty -m x; git add sub; \
                           git -C sub config core.fsmonitor $EVIL; echo x > skillpm.toml; $PAUSE";

#[test]
#[ignore = "needs bwrap"]
fn an_interrupted_command_is_checked_like_any_other() {
    let (world, pause) = Pause::of(repository());
    let (run, _model) = start(world.write("a", "unsaved"), LEAVES_MUCH);
    let _command = pause.reached();
    world.shell(&format!("kill -TERM {}", run.id()));
    Output::of(run)
        .exits(1)
        .stderr_has("the sandbox renamed `sub/.git`");

    assert_eq!(names(&world), ".git a sub");
    assert_eq!(world.git(".", "show stash:a"), "unsaved");
    assert!(!has_escaped(&world));
}

/// Kills a run in the middle of `LEAVES_MUCH`, and waits until the protected file that it made is
/// gone.
fn killed_midway() -> World {
    let (world, pause) = Pause::of(repository());
    let (mut run, _model) = start(world.write("a", "unsaved"), LEAVES_MUCH);
    let _command = pause.reached();
    run.kill().unwrap();
    run.wait().unwrap();
    world.shell("timeout 60 sh -c 'while test -e skillpm.toml; do sleep 0.1; done'");
    world
}

#[test]
#[ignore = "needs bwrap and flock"]
fn a_kill_leaves_git_as_it_was() {
    let world = killed_midway();
    assert_eq!(names(&world), ".git a sub");
    assert_eq!(world.git(".", "status --short"), "?? sub/");
    assert!(!world.exists(MARK));
}

#[test]
#[ignore = "needs bwrap and flock"]
fn the_run_after_a_kill_finishes_the_checks() {
    let world = killed_midway();
    world.shell("git status; git init -q mine; git -C mine config alias.x status");

    world
        .using(&Model::saying("done"))
        .ok("run -p go")
        .stderr_has("the sandbox renamed `sub/.git`")
        .never_says("mine");
    assert_eq!(world.git(".", "show stash:a"), "unsaved");
    assert!(!has_escaped(&world));
}
