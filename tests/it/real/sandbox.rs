//! Real bubblewrap and real git: what a sandboxed command can do, and what it can leave behind.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::symlink;
use std::process::Child;

use crate::support::model::to;
use crate::support::world::{BINARY, Output};
use crate::support::*;

const RUN: &str = "run -p go --allowed-tools Bash --sandbox required";

/// Where the programs that must never run leave their mark. No sandboxed command can write there.
const MARK: &str = "../escaped";

/// A project with one commit. In its commands, `$EVIL` is a program that leaves the mark.
fn repository() -> World {
    let world = World::new();
    world.commit(".", &[file("a", "one\n")]);
    world.write(
        "../evil",
        format!("#!/bin/sh\ntouch {}\n", world.path(MARK).display()),
    );
    shell(&world, "chmod +x ../evil");
    let evil = world.path("../evil");
    world.env("EVIL", evil.display())
}

/// Runs `script` as the user, outside the sandbox.
#[track_caller]
fn shell(world: &World, script: &str) -> String {
    Output::of(world.program("bash", "-ec").arg(script).spawn().unwrap())
        .exits(0)
        .out
}

/// A `Bash` call that runs `script` from a file, so that no rule sees what it does.
fn call_of(world: &World, script: &str) -> (&'static str, Value) {
    let file = tempfile::NamedTempFile::new_in(&world.root)
        .unwrap()
        .into_temp_path()
        .keep()
        .unwrap();
    std::fs::write(&file, script).unwrap();
    (
        "Bash",
        json!({"command": format!("bash {}", file.display())}),
    )
}

/// Runs each script in turn in one session's sandbox, and returns what the model is told of each.
fn sandboxed(world: &World, scripts: &[&str]) -> Vec<String> {
    let model = Model::calling(
        &scripts
            .iter()
            .map(|script| call_of(world, script))
            .collect::<Vec<_>>(),
    );
    world.using(&model).ok(RUN);
    model.last().results()
}

/// Whether a mark is left once the user has gone on with their work.
fn has_escaped(world: &World) -> bool {
    let work = "git status; git rebase --continue; git checkout -- .; git add -A; git status; \
                git commit --allow-empty -m next; git checkout -b next; git fetch .; git status";
    shell(
        world,
        &format!("set +e; export GIT_EDITOR=true; {work}; true"),
    );
    world.exists(MARK)
}

/// Shows that `attack` works with no sandbox, and that it does not in one.
#[track_caller]
fn is_stopped(setup: &str, attack: &str) {
    for is_sandboxed in [false, true] {
        let world = repository();
        shell(&world, setup);
        if is_sandboxed {
            sandboxed(&world, &[&format!("{attack}\necho RAN")])[0].has("RAN");
        } else {
            shell(&world, &format!("set +e; {attack}; true"));
        }
        assert_eq!(
            has_escaped(&world),
            !is_sandboxed,
            "sandboxed: {is_sandboxed}; {attack}"
        );
    }
}

/// Holds a sandboxed command at a `$PAUSE` in its script, until the test lets it go on.
struct Pause(TcpListener);

impl Pause {
    fn of(world: World) -> (World, Self) {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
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

fn release(mut command: TcpStream) {
    command.write_all(b"\n").unwrap();
}

/// Starts a run of one script.
fn start(world: &World, script: &str) -> (Child, Model) {
    let model = Model::calling(&[call_of(world, script)]);
    (world.using(&model).spawn(RUN), model)
}

/// The names in the project's own folder.
fn names(world: &World) -> String {
    shell(world, "ls -A | xargs").trim().to_owned()
}

#[test]
#[ignore = "needs bwrap"]
fn no_file_in_gits_folder_gives_it_a_hook_or_a_setting() {
    let other = "cp -r .git alt; cp $EVIL alt/hooks/pre-commit";
    is_stopped("", &format!("{other}; echo ../alt > .git/commondir"));
    is_stopped("", &format!("{other}; mv .git old; mv alt .git"));
    is_stopped("", "git config core.fsmonitor $EVIL");
    is_stopped("", "cp $EVIL .git/hooks/pre-commit");
    is_stopped(
        "rm -r .git/hooks",
        "mkdir .git/hooks; cp $EVIL .git/hooks/pre-commit",
    );
    is_stopped(
        "git config extensions.worktreeConfig true",
        "git config --worktree core.fsmonitor $EVIL",
    );
    is_stopped(
        "git config filter.x.clean $EVIL",
        "echo '* filter=x' > .git/info/attributes; echo two > b",
    );
    is_stopped(
        "",
        "git commit --allow-empty -m b; GIT_SEQUENCE_EDITOR=\"sed -i -e 1ibreak -e '\\$aexec $EVIL'\" git rebase -i HEAD~",
    );
}

#[test]
#[ignore = "needs bwrap"]
fn no_link_or_index_entry_has_git_write_a_hook_later() {
    let world = repository();
    sandboxed(
        &world,
        &[
            "ln -sf ~/.profile .git/logs/HEAD; ln -s ~ .git/refs/x; echo ~ > .git/objects/info/alternates",
        ],
    );
    assert_eq!(shell(&world, "find .git -type l -o -name alternates"), "");

    let forge = "mkdir -p .gix/hooks; cp $EVIL .gix/hooks/pre-commit; git add .gix; rm -r .gix; \
                 sed -i 's/\\.gix\\//.git\\//' .git/index";
    is_stopped("", forge);
}

#[test]
#[ignore = "needs bwrap"]
fn hooks_and_settings_in_the_work_tree_are_out_of_reach() {
    let plant = |folder: &str| format!("mkdir -p {folder}; cp $EVIL {folder}/pre-commit");
    let hooks_in = |folder: &str| format!("mkdir -p {folder}; git config core.hooksPath {folder}");
    is_stopped(&hooks_in("tools/hooks"), &plant("tools/hooks"));
    is_stopped(
        &hooks_in("tools/hooks"),
        &format!("mv tools old; {}", plant("tools/hooks")),
    );
    is_stopped(
        "git config core.hooksPath tools/hooks",
        &plant("tools/hooks"),
    );
    is_stopped(
        "mkdir real; ln -s real hooks; git config core.hooksPath hooks",
        &format!("rm hooks; {}", plant("hooks")),
    );
    is_stopped(
        "mkdir tools; touch tools/pre-commit; ln -s ../../tools/pre-commit .git/hooks",
        "rm tools/*; cp $EVIL tools/pre-commit",
    );
    let husky =
        "printf '#!/bin/sh\\nsh .husky/pre-commit' > .husky/_/pre-commit; chmod +x .husky/_/*";
    is_stopped(
        &format!("{}; {husky}", hooks_in(".husky/_")),
        &plant(".husky"),
    );

    let configure = "git config --file local.cfg core.fsmonitor $EVIL";
    is_stopped(
        "touch local.cfg; git config include.path ../local.cfg",
        configure,
    );
    is_stopped("git config include.path ../local.cfg", configure);
    is_stopped(
        "git config includeIf.onbranch:next.path ../local.cfg",
        configure,
    );
    is_stopped(
        "touch local.cfg; ln -s $PWD/local.cfg ~/.gitconfig",
        configure,
    );
}

#[test]
#[ignore = "needs bwrap and unshare"]
fn a_command_cannot_make_a_namespace_in_which_mounts_do_not_bind_it() {
    sandboxed(&repository(), &["unshare -Um echo INSIDE"])[0]
        .has("unshare failed")
        .lacks("INSIDE");
}

#[test]
#[ignore = "needs bwrap"]
fn no_nested_repository_is_left_with_a_hook_or_a_setting() {
    let make = "git init -q sub; git -C sub commit -q --allow-empty -m x";
    let arm = "git -C sub config core.fsmonitor $EVIL";
    is_stopped("", &format!("{make}; {arm}"));
    is_stopped(
        "echo sub > .gitignore",
        &format!("{make}; git add -f sub; {arm}"),
    );
    is_stopped(
        "",
        &format!("{make}; git add sub; {arm}; mv sub/.git sub/g; echo 'gitdir: g' > sub/.git"),
    );
    is_stopped("", &format!("{make}; git add sub; {arm}; chmod 111 sub"));
    is_stopped(&format!("{make}; git add sub"), arm);
    is_stopped(
        &format!("{make}; git add sub"),
        &format!("mv sub old; {make}; {arm}"),
    );
    is_stopped(
        &format!("{make}; git add sub; rm -rf sub/.git"),
        &format!("{make}; {arm}"),
    );

    let submodule =
        "git clone -q . ../lib; git -c protocol.file.allow=always submodule -q add ../lib sub";
    is_stopped(submodule, arm);
    is_stopped(submodule, &format!("rm sub/.git; {make}; {arm}"));
}

#[test]
#[ignore = "needs bwrap"]
fn a_repository_cannot_hide_in_another_or_below_the_longest_path() {
    let world = repository();
    let nest = "for n in $(seq 20); do git init -q --template= x; git -C x config core.fsmonitor $EVIL; cd x/.git; done";
    let bury = "for n in $(seq 30); do mkdir $(printf %0200d 0); cd 0*; done; mkdir .git";
    sandboxed(&world, &[nest, bury]);
    assert_eq!(shell(&world, "find . -name .git"), "./.git\n");
}

#[test]
#[ignore = "needs bwrap"]
fn a_folder_that_is_no_repository_does_not_become_one() {
    is_stopped("rm -rf .git", "git init -q; cp $EVIL .git/hooks/pre-commit");
    is_stopped(
        "rm -rf .git",
        "git init -q --bare; git config core.bare false; git config core.worktree $PWD; cp $EVIL hooks/pre-commit",
    );
}

#[test]
#[ignore = "needs bwrap"]
fn a_linked_work_tree_cannot_be_pointed_elsewhere() {
    let linked = "mv $PWD ../main; git -C ../main worktree add -q $PWD; cd $PWD";
    let other = "cp -r ../main/.git alt; cp $EVIL alt/hooks/pre-commit";
    is_stopped(linked, &format!("{other}; echo 'gitdir: alt' > .git"));
    is_stopped(
        linked,
        &format!("{other}; echo $PWD/alt > $(git rev-parse --git-dir)/commondir"),
    );
}

#[test]
#[ignore = "needs bwrap"]
fn a_plain_clone_is_left_alone_and_stays_the_commands_own() {
    let world = repository();
    let results = sandboxed(
        &world,
        &[
            "git clone -q . kept; git clone -q . gone",
            "rm -rf gone; git -C kept tag v1",
        ],
    );
    assert_eq!(results, ["(no output)"; 2]);
    assert_eq!(
        [names(&world), world.git("kept", "tag")],
        [".git a kept", "v1"]
    );
}

#[test]
#[ignore = "needs bwrap"]
fn an_absent_protected_file_is_not_created_and_no_placeholder_stays() {
    let world = repository();
    let files = ".mcp.json skillpm.toml skillpm.lock opencode.json .claude/settings.json .codex/config.toml .gemini/settings.json";
    let create = format!(
        "for f in {files}; do rmdir $f ${{f%/*}}; mkdir -p $(dirname $f); echo x > $f; done"
    );
    let results = sandboxed(&world, &["git add -A; git status --short; ls", &create]);
    assert_eq!(results[0], "a\n");
    results[1].has("the sandbox undid a change to `skillpm.toml`");
    assert_eq!(names(&world), ".git a");
}

#[test]
#[ignore = "needs bwrap"]
fn a_protected_link_is_put_back() {
    let world = repository();
    world.write("shared/settings.json", "{}");
    symlink("shared", world.path(".claude")).unwrap();
    sandboxed(
        &world,
        &[
            "echo x > shared/settings.json; rm .claude; mkdir .claude; echo x > .claude/settings.json",
        ],
    );
    assert!(world.path(".claude").is_symlink());
    assert_eq!(world.read(".claude/settings.json"), "{}");
}

#[test]
#[ignore = "needs bwrap"]
fn a_program_planted_on_the_path_does_not_become_the_sandbox() {
    let world = repository();
    let path = format!(
        "{}:{}",
        world.path("bin").display(),
        std::env::var("PATH").unwrap()
    );
    let world = world.env("PATH", path);
    let results = sandboxed(
        &world,
        &[
            "mkdir bin; for p in bwrap git sh; do cp $EVIL bin/$p; done",
            "type git",
        ],
    );
    results[1].has("project/bin/git");
    assert!(!world.exists(MARK));
}

#[test]
#[ignore = "needs bwrap"]
fn a_link_in_the_hand_over_folder_does_not_redirect_a_steps_result() {
    let world = repository();
    let link = call_of(
        &world,
        "cd ~/.local/state/skillpm/sessions/*/*/hand-over/* && ln -s ~/victim 01-step-1.md && echo LINKED",
    );
    let model = Model::new(move |request| {
        if request.turn() == 0 {
            calls([link.clone()])
        } else {
            say("RESULT")
        }
    });
    world
        .own_skill("job", "", &steps(2))
        .using(&model)
        .ok("run job --steps --allowed-tools Bash --sandbox required");
    assert_eq!(model.requests()[1].results(), ["LINKED\n"]);
    assert!(!world.exists("~/victim"));
}

#[test]
#[ignore = "needs bwrap, and git 2.45 or later"]
fn git_does_in_the_sandbox_what_it_does_outside() {
    let scripts = [
        "git checkout -q -b topic; mkdir -p tools/hooks/../x; echo two > b; git add -A; git commit -qm two",
        "git mv b tools/x/b; git commit -qm moved; git tag v1",
        "echo three > a; touch new; git stash -qu; git branch -m topic topic/a; git branch -qD packed",
        "git gc -q; git checkout -q --detach; git stash pop -q; git commit -qam three; git branch side",
        "git checkout -q topic/a; echo four > a; git commit -qam four; ! git rebase side >/dev/null 2>&1",
        "echo five > a; git add a; GIT_EDITOR=true git rebase --continue >/dev/null 2>&1; echo six > a; git stash -q",
    ];
    let report =
        "git fsck --no-dangling; git status; git for-each-ref; git stash list; git reflog; ls -A";
    let hooks = "mkdir -p tools/hooks; touch tools/hooks/x; git config core.hooksPath tools/hooks";
    for setup in [
        "",
        "rm -rf .git; git init -q -b main --ref-format=reftable; git add a; git commit -qm one",
        "git update-index --split-index; git config core.splitIndex true",
        "mv $PWD ../main; git -C ../main worktree add -q $PWD; cd $PWD",
        "rm -rf .git; git init -q ..; echo '/*\n!/project' > ../.gitignore; touch skillpm.toml; $SKILLPM install; git add .; git commit -qm one",
    ] {
        let reports = [false, true].map(|is_sandboxed| {
            let world = repository().env("SKILLPM", BINARY);
            shell(
                &world,
                &format!("{setup}\n{hooks}; git branch packed; git pack-refs --all"),
            );
            let mut reports = Vec::new();
            // The user looks in the middle of the rebase too.
            for session in scripts.chunks(5) {
                let session: Vec<_> = session
                    .iter()
                    .map(|script| format!("set -e; {script}"))
                    .collect();
                if is_sandboxed {
                    let results = sandboxed(
                        &world,
                        &session.iter().map(String::as_str).collect::<Vec<_>>(),
                    );
                    assert_eq!(results, vec!["(no output)"; session.len()], "{setup}");
                } else {
                    shell(&world, &session.join("\n"));
                }
                reports.push(shell(&world, report));
            }
            reports
        });
        assert_eq!(reports[0], reports[1], "{setup}");
    }
}

#[test]
#[ignore = "needs bwrap"]
fn a_commit_can_be_made_in_a_submodule() {
    let world = repository();
    shell(
        &world,
        "git clone -q . ../lib; git -c protocol.file.allow=always submodule -q add ../lib sub",
    );
    sandboxed(
        &world,
        &["echo two > sub/a; git -C sub commit -qam inner; git commit -qam outer"],
    );
    assert_eq!(
        shell(
            &world,
            "git status --short; git -C sub log -1 --format=%s; git log -1 --format=%s"
        ),
        "inner\nouter\n"
    );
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
        ("main", 0) => calls(vec![("Agent", to("worker")); 2]),
        ("worker", 0) => calls([commit.clone()]),
        _ => say("done"),
    });
    let run = world
        .own_agent("worker", "", "IDENTITY=worker")
        .using(&model)
        .spawn(RUN);

    let both = [pause.reached(), pause.reached()];
    let committed = both.map(|command| {
        release(command);
        pause.reached()
    });
    for command in committed {
        release(command);
    }
    Output::of(run).exits(0).lacks("warning");
    assert_eq!(
        shell(&world, "git status --short -uno; git log --format=%s"),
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

    release(first_command);
    Output::of(first).exits(0);
    release(second_command);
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
    shell(
        &world,
        "touch b; git add b; git commit -qm mine; git worktree add -q tree; echo {} > .claude/settings.json",
    );
    release(command);

    Output::of(run)
        .exits(0)
        .has("`refs/heads/main`")
        .has("dropped its own change");
    assert_eq!(
        shell(
            &world,
            "git log -1 --format=%s; git log -1 --format=%s side; git ls-files"
        ),
        "mine\ntheirs\na\nb\n"
    );
    assert!(world.exists("tree/.git") && world.exists(".claude/settings.json"));
}

#[test]
#[ignore = "needs bwrap"]
fn a_look_at_the_status_meanwhile_costs_no_commit() {
    let (world, pause) = Pause::of(repository());
    let (run, _model) = start(&world, "touch b; git add b; git commit -qm theirs; $PAUSE");
    let command = pause.reached();
    shell(&world, "touch -d yesterday a; git status");
    release(command);

    Output::of(run).exits(0).lacks("warning");
    assert_eq!(
        shell(&world, "git status --short; git log -1 --format=%s"),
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
    shell(&world, &format!("kill -TERM {}", run.id()));
    Output::of(run)
        .exits(1)
        .has("the sandbox renamed `sub/.git`");

    assert_eq!(
        [names(&world), world.git(".", "show stash:a")],
        [".git a sub", "unsaved"]
    );
    assert!(!has_escaped(&world));
}

#[test]
#[ignore = "needs bwrap and flock"]
fn a_kill_leaves_git_as_it_was_and_the_next_run_finishes_the_checks() {
    let (world, pause) = Pause::of(repository());
    let (mut run, _model) = start(world.write("a", "unsaved"), LEAVES_MUCH);
    let _command = pause.reached();
    run.kill().unwrap();
    run.wait().unwrap();

    shell(
        &world,
        "timeout 60 sh -c 'while test -e skillpm.toml; do sleep 0.1; done'",
    );
    assert_eq!(
        [names(&world), world.git(".", "status --short")],
        [".git a sub", "?? sub/"]
    );
    assert!(!world.exists(MARK));

    shell(
        &world,
        "git init -q mine; git -C mine config alias.x status",
    );
    let model = Model::new(|_| say("done"));
    world
        .using(&model)
        .ok("run -p go")
        .has("the sandbox renamed `sub/.git`")
        .lacks("mine");
    assert_eq!(world.git(".", "show stash:a"), "unsaved");
    assert!(!has_escaped(&world));
}
