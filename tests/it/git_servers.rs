//! Git servers and git settings of every kind: private, old, slow, silent, or with another hash.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Stdio;
use std::time::Duration;

use crate::support::http::{self, Response};
use crate::support::*;

const REVIEWER: &str = ".claude/skills/kit/agents/reviewer.md";
const TIMEOUT: &str = "SKILLPM_NETWORK_TIMEOUT";
const SILENT: &str = "did not answer in time";

/// Bytes that do not compress.
fn noise(length: usize) -> Vec<u8> {
    let next = |n: &u64| Some(n.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1));
    std::iter::successors(Some(1), next)
        .map(|n| (n >> 56) as u8)
        .take(length)
        .collect()
}

/// A world with the repository `../kit`, which has an asset of `size` bytes, and the repository's URL.
fn with_asset(size: usize) -> (World, String) {
    let world = World::new();
    let url = world
        .write("../kit/asset.bin", noise(size))
        .commit("../kit", &kit());
    (world, url)
}

/// Git's own HTTP server, behind the password `hunter2`.
fn private_server(world: &World) -> String {
    let world = world.clone();
    http::serve(move |request| {
        if request
            .headers
            .get("authorization")
            .is_none_or(|given| given != "Basic bWU6aHVudGVyMg==")
        {
            return Response::new(401, "").header("www-authenticate", "Basic realm=\"git\"");
        }
        Response::git(&world, &request)
    })
}

/// How a server sends its answer.
#[derive(Clone, Copy)]
enum Pace {
    /// 8 KiB in each tenth of a second.
    Slow,
    /// It stops for good after 100 KiB.
    Stalling,
}

struct Paced<R> {
    inner: R,
    pace: Pace,
    sent: usize,
}

impl<R: Read> Read for Paced<R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let length = buffer.len().min(8 << 10);
        let count = self.inner.read(&mut buffer[..length])?;
        self.sent += count;
        match self.pace {
            Pace::Slow => std::thread::sleep(Duration::from_millis(100) * count as u32 / (8 << 10)),
            Pace::Stalling if self.sent > 100 << 10 => http::never(),
            Pace::Stalling => {}
        }
        Ok(count)
    }
}

/// The URL of `../kit` on git's own HTTP server.
fn over_http(world: &World, pace: Pace) -> String {
    let world = world.clone();
    let url = http::serve(move |request| {
        let response = Response::git(&world, &request);
        Response {
            body: Box::new(Paced {
                inner: response.body,
                pace,
                sent: 0,
            }),
            ..response
        }
    });
    format!("{url}/kit")
}

/// The URL of `../kit` on `git daemon`.
fn over_daemon(world: &World, pace: Pace) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("git://{}/kit", listener.local_addr().unwrap());
    let world = world.clone();
    std::thread::spawn(move || {
        for client in listener.incoming().flatten() {
            run_daemon(&world, client, pace);
        }
    });
    url
}

fn run_daemon(world: &World, mut client: TcpStream, pace: Pace) {
    let arguments = format!(
        "daemon --inetd --export-all --log-destination=none --base-path={}",
        world.root.display()
    );
    let mut daemon = world
        .program("git", &arguments)
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    let mut requests = client.try_clone().unwrap();
    let mut stdin = daemon.stdin.take().unwrap();
    std::thread::spawn(move || {
        let mut buffer = [0; 4096];
        while let Ok(count @ 1..) = requests.read(&mut buffer) {
            drop(stdin.write_all(&buffer[..count]));
        }
    });
    drop(std::io::copy(
        &mut Paced {
            inner: daemon.stdout.take().unwrap(),
            pace,
            sent: 0,
        },
        &mut client,
    ));
    drop(client.shutdown(std::net::Shutdown::Both));
    daemon.wait().unwrap();
}

/// An `ssh` that runs `before`, and then its command on this machine.
fn with_ssh(world: World, before: &str) -> World {
    world.write("../ssh", format!("{before}\nexec sh -c \"$2\"\n"));
    let command = format!("sh {}", world.path("../ssh").display());
    world
        .env("GIT_SSH_COMMAND", command)
        .env("GIT_SSH_VARIANT", "simple")
}

#[test]
fn a_private_repository_uses_gits_credentials_and_stores_none() {
    let world = World::new();
    world.commit("../kit", &kit());
    let url = format!("{}/kit", private_server(&world));
    world.refuses(&format!("install {url}")).has("credentials");

    let typed = world.beside("typed").as_user("typist");
    typed
        .ok(&format!("install {}", url.replace("://", "://me:hunter2@")))
        .lacks("hunter2");
    assert!(
        !typed
            .tree(".")
            .values()
            .chain(typed.tree("~/").values())
            .any(|text| text.contains("hunter2"))
    );

    world.write(
        "~/.gitconfig",
        "[credential]\nhelper = \"!f() { echo username=me; echo password=hunter2; }; f\"\n",
    );
    world.ok(&format!("install {url}"));
    world.read("skillpm.lock").has(&url).lacks("hunter2");
}

#[test]
fn a_server_that_never_answers_is_given_up() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let world = with_ssh(World::new().env(TIMEOUT, 1), "cat >/dev/null");
    for scheme in ["http", "https", "git", "ssh"] {
        let host = if scheme == "ssh" {
            "127.0.0.1".to_owned()
        } else {
            address.to_string()
        };
        world
            .refuses(&format!("install {scheme}://{host}/kit.git"))
            .has(SILENT)
            .has(TIMEOUT);
    }
}

#[test]
#[ignore = "needs ssh"]
fn the_real_ssh_gives_up_a_silent_server_even_where_it_may_prompt() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let world = World::new().env(TIMEOUT, 1).env("SSH_ASKPASS", "false");
    let url = format!("ssh://{}/kit.git", listener.local_addr().unwrap());
    world.refuses(&format!("install {url}")).has(SILENT);

    // Had only git been killed, its ssh would still hold the connection.
    let (mut connection, _) = listener.accept().unwrap();
    connection
        .set_read_timeout(Some(Duration::from_secs(30)))
        .unwrap();
    let mut sent = String::new();
    connection.read_to_string(&mut sent).unwrap();
    sent.has("SSH-2.0");
}

#[test]
fn a_transfer_that_stops_over_http_is_given_up() {
    let (world, _) = with_asset(300 << 10);
    let url = over_http(&world, Pace::Stalling);
    world
        .env(TIMEOUT, 1)
        .refuses(&format!("install {url}"))
        .has(SILENT);
}

#[test]
fn a_transfer_that_stops_over_gits_own_protocol_is_given_up() {
    let (world, _) = with_asset(300 << 10);
    let url = over_daemon(&world, Pace::Stalling);
    world
        .env(TIMEOUT, 1)
        .refuses(&format!("install {url}"))
        .has(SILENT);
}

#[test]
fn a_slow_transfer_over_http_outlasts_the_timeout() {
    let (world, _) = with_asset(400 << 10);
    let url = over_http(&world, Pace::Slow);
    world.env(TIMEOUT, 3).ok(&format!("install {url}"));
}

#[test]
fn a_slow_transfer_over_gits_own_protocol_outlasts_the_timeout() {
    let (world, _) = with_asset(400 << 10);
    let url = over_daemon(&world, Pace::Slow);
    world.env(TIMEOUT, 3).ok(&format!("install {url}"));
}

#[test]
fn the_time_that_an_http_password_takes_is_not_the_servers() {
    let world = World::new().env(TIMEOUT, 2);
    world.commit("../kit", &kit());
    let helper = "!f() { test $1 = get && sleep 3; echo username=me; echo password=hunter2; }; f";
    world.write(
        "~/.gitconfig",
        format!("[credential]\nhelper = \"{helper}\"\n"),
    );
    world.ok(&format!("install {}/kit", private_server(&world)));
}

#[test]
fn the_time_that_an_ssh_password_takes_is_not_the_servers() {
    let world = with_ssh(
        World::new().env(TIMEOUT, 2).env("SSH_ASKPASS", "true"),
        "sleep 3",
    );
    world.commit("../kit", &kit());
    world.ok(&format!(
        "install ssh://127.0.0.1{}",
        world.path("../kit").display()
    ));
}

#[test]
fn a_timeout_that_is_no_number_is_named() {
    let (world, url) = with_asset(0);
    world
        .env(TIMEOUT, "1m")
        .refuses(&format!("install {url}"))
        .has("`SKILLPM_NETWORK_TIMEOUT` is `1m`");
}

#[test]
fn a_repository_of_either_hash_installs_whatever_gits_default() {
    for (theirs, ours, protocol) in [
        ("sha256", "sha1", 2),
        ("sha256", "sha1", 0),
        ("sha1", "sha256", 2),
    ] {
        let world = World::new();
        world.git(
            "../kit",
            &format!("init -q -b main --object-format={theirs}"),
        );
        let url = world.commit("../kit", &kit());
        let commit = world.git("../kit", "rev-parse HEAD");
        let config =
            format!("[init]\ndefaultObjectFormat = {ours}\n[protocol]\nversion = {protocol}\n");
        let world = world.env("GIT_DEFAULT_HASH", ours);

        for (index, reference) in [
            String::new(),
            format!("#{commit}"),
            format!("#{commit:.10}"),
        ]
        .iter()
        .enumerate()
        {
            let user = world
                .beside(&format!("p{index}"))
                .as_user(&format!("u{index}"));
            user.write("~/.gitconfig", &config)
                .ok(&format!("install '{url}{reference}'"));
            user.read("skillpm.lock").has(&commit);
        }
    }
}

#[test]
fn a_large_file_beside_the_package_is_not_fetched() {
    let world = World::new();
    let noise = noise(3 << 20);
    world
        .write("../big/video.bin", &noise)
        .write("../big/b/asset.bin", &noise[1..]);
    let url = world.commit(
        "../big",
        &[
            below("a", &[skill("a", "", "x")]),
            below("b", &[skill("b", "", "x")]),
        ]
        .concat(),
    );
    world.git("../big", "config uploadpack.allowFilter true");
    world
        .write(
            "skillpm.toml",
            format!("[dependencies]\na = {{ git = \"{url}\", subdir = \"a\" }}\n"),
        )
        .ok("install");
    assert!(
        world
            .tree("~/.cache")
            .values()
            .map(String::len)
            .sum::<usize>()
            < 1 << 20
    );
    world
        .append(
            "skillpm.toml",
            &format!("b = {{ git = \"{url}\", subdir = \"b\" }}\n"),
        )
        .ok("install");
    assert!(std::fs::read(world.path(".claude/skills/b/asset.bin")).unwrap() == noise[1..]);
}

#[test]
fn a_large_file_arrives_from_a_server_that_gives_no_object_by_its_id() {
    let (world, url) = with_asset(2 << 20);
    world.git("../kit", "config uploadpack.allowFilter true");
    world
        .write("~/.gitconfig", "[protocol]\nversion = 0\n")
        .ok(&format!("install {url}"));
    assert!(std::fs::read(world.path(".claude/skills/kit/asset.bin")).unwrap() == noise(2 << 20));
}

/// A world whose `../kit` has a tag and a branch `v1`, and a tag `v0`; and the repository's URL.
fn with_twin_refs() -> (World, String) {
    let world = World::new();
    world.commit(
        "../kit",
        &[plugin("kit", "1.0.0"), agent("reviewer", "", "TAGGED")],
    );
    world.git("../kit", "tag v0");
    world.git("../kit", "tag v1");
    let url = world.commit("../kit", &[agent("reviewer", "", "BRANCHED")]);
    world.git("../kit", "branch v1");
    (world, url)
}

fn depend(world: &World, url: &str, reference: &str) {
    world.write(
        "skillpm.toml",
        format!("[dependencies]\nkit = {{ git = \"{url}\", {reference} }}\n"),
    );
}

#[test]
fn branch_takes_the_branch_over_a_tag_of_its_name() {
    let (world, url) = with_twin_refs();
    let cases = [
        ("tag = \"v1\"", "TAGGED"),
        ("ref = \"v1\"", "TAGGED"),
        ("branch = \"v1\"", "BRANCHED"),
        ("branch = \"v0\"", "TAGGED"),
    ];
    for flag in ["", "--offline"] {
        for (index, (reference, body)) in cases.into_iter().enumerate() {
            let project = world.beside(&format!("p{index}{flag}"));
            depend(&project, &url, reference);
            project.ok(&format!("install {flag}"));
            project.read(REVIEWER).has(body);
        }
    }
}

#[test]
fn a_lock_that_has_the_tag_for_a_branch_holds_until_an_update() {
    let (world, url) = with_twin_refs();
    depend(&world, &url, "tag = \"v1\"");
    world.ok("install");
    world
        .read("skillpm.lock")
        .has(&format!("source = \"git+{url}#v1\""));

    depend(&world, &url, "branch = \"v1\"");
    world.as_user("teammate").ok("install --locked");
    world.ok("update");
    world.read(REVIEWER).has("BRANCHED");
}

#[test]
fn an_edit_of_a_dependency_keeps_its_branch() {
    let (world, url) = with_twin_refs();
    depend(&world, &url, "branch = \"v1\"");
    world.ok("install kit@^1");
    world.read("skillpm.toml").has("branch = \"v1\"");
}

#[test]
fn a_url_rewrite_in_the_projects_own_git_config_applies() {
    let (world, url) = with_asset(0);
    world.git(
        ".",
        &format!("config url.{url}.insteadOf https://git.invalid/kit"),
    );
    world.ok("install https://git.invalid/kit");
    world
        .read("skillpm.lock")
        .has("https://git.invalid/kit")
        .lacks(&url);
}

#[test]
fn credentials_that_are_included_for_the_projects_folder_apply() {
    let (world, _) = with_asset(0);
    world
        .write(
            "~/.gitconfig",
            format!(
                "[includeIf \"gitdir:{}/\"]\npath = work\n",
                world.project.display()
            ),
        )
        .write(
            "~/work",
            "[credential]\nhelper = \"!f() { echo username=me; echo password=hunter2; }; f\"\n",
        );
    world.ok(&format!("install {}/kit", private_server(&world)));
}

#[test]
fn the_users_credentials_apply_in_a_project_whose_repository_is_broken() {
    let (world, _) = with_asset(0);
    world.delete(".git");
    world.write(".git", "gitdir: ../gone\n").write(
        "~/.gitconfig",
        "[credential]\nhelper = \"!f() { echo username=me; echo password=hunter2; }; f\"\n",
    );
    let server = World {
        project: world.path("../kit"),
        ..world.clone()
    };
    world.ok(&format!("install {}/kit", private_server(&server)));
}

#[test]
fn a_header_in_the_projects_git_config_is_not_sent_to_a_packages_server() {
    let (world, _) = with_asset(0);
    world.git(
        ".",
        "config http.extraHeader 'Authorization: Basic bWU6aHVudGVyMg=='",
    );
    world
        .refuses(&format!("install {}/kit", private_server(&world)))
        .has("credentials");
}

#[test]
fn a_committed_folder_that_looks_like_a_bare_repository_gives_no_settings() {
    let (world, url) = with_asset(0);
    world.git("inner", "init -q --bare");
    world.git(
        "inner",
        &format!("config url.{url}.insteadOf https://git.invalid/kit"),
    );
    world.write("inner/skillpm.toml", "");
    let inner = World {
        project: world.path("inner"),
        ..world.clone()
    };
    inner
        .refuses("install https://git.invalid/kit")
        .has("cannot fetch");
}

#[test]
fn a_fetch_works_from_a_hook_that_git_runs_in_quarantine() {
    let (world, url) = with_asset(0);
    let commit = world.git("../kit", "rev-parse --short=10 HEAD");
    let incoming = world.path(".git/objects/incoming");
    let world = world
        .env("GIT_QUARANTINE_PATH", incoming.display())
        .env("GIT_OBJECT_DIRECTORY", incoming.display());
    world.ok(&format!("install '{url}#{commit}'"));
}
