//! Git's own servers for the repository `../kit` of a world: private, slow or stalling.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Stdio;
use std::time::Duration;

use crate::support::http::{self, Incoming, Response};
use crate::support::*;

/// The `Authorization` header of the user `me` with the password `hunter2`.
pub const AUTHORIZATION: &str = "Basic bWU6aHVudGVyMg==";

/// Returns the URL of `../kit` over HTTP, where it needs `AUTHORIZATION`.
pub fn private(world: &World) -> String {
    let server = world.at("../kit");
    let url = http::serve(move |request| match request.headers.get("authorization") {
        Some(given) if given == AUTHORIZATION => http_backend(&server, &request),
        _ => Response::new(401, "").header("www-authenticate", "Basic realm=\"git\""),
    });
    format!("{url}/kit")
}

/// The URL of `../kit` on git's own HTTP server.
pub fn over_http(world: &World, pace: Pace) -> String {
    let world = world.clone();
    let url = http::serve(move |request| {
        let response = http_backend(&world, &request);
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
pub fn over_daemon(world: &World, pace: Pace) -> String {
    let listener = http::listen();
    let url = format!("git://{}/kit", listener.local_addr().unwrap());
    let world = world.clone();
    std::thread::spawn(move || {
        for client in listener.incoming().flatten() {
            run_daemon(&world, client, pace);
        }
    });
    url
}

/// Returns `world` with an `ssh` that runs the script `before`, and then its command on this
/// machine.
pub fn with_ssh(world: &World, before: &str) -> World {
    world.write("../ssh", format!("{before}\nexec sh -c \"$2\"\n"));
    let command = format!("sh {}", world.path("../ssh").display());
    world
        .env("GIT_SSH_COMMAND", command)
        .env("GIT_SSH_VARIANT", "simple")
}

/// Has `git http-backend` answer a request, as a CGI program.
fn http_backend(world: &World, request: &Incoming) -> Response {
    let (path, query) = request.path.split_once('?').unwrap_or((&request.path, ""));
    let mut backend = world.program("git", "http-backend");
    backend
        .env("GIT_PROJECT_ROOT", &world.root)
        .env("GIT_HTTP_EXPORT_ALL", "1")
        .env("PATH_INFO", path)
        .env("QUERY_STRING", query)
        .env("REQUEST_METHOD", &request.method);
    for (variable, header) in [
        ("CONTENT_TYPE", "content-type"),
        ("GIT_PROTOCOL", "git-protocol"),
    ] {
        if let Some(value) = request.headers.get(header) {
            backend.env(variable, value);
        }
    }

    let mut child = backend.stdin(Stdio::piped()).spawn().unwrap();
    child
        .stdin
        .take()
        .unwrap()
        .write_all(&request.body)
        .unwrap();
    let output = child.wait_with_output().unwrap().stdout;

    let blank_line = output
        .windows(4)
        .position(|window| window == b"\r\n\r\n")
        .unwrap();
    let mut response = Response::new(200, &output[blank_line + 4..]);
    for line in String::from_utf8_lossy(&output[..blank_line]).lines() {
        let (name, value) = line.split_once(": ").unwrap();
        response = response.header(name, value);
    }
    response
}

/// Serves one client with `git daemon`.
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

    let mut answer = Paced {
        inner: daemon.stdout.take().unwrap(),
        pace,
        sent: 0,
    };
    drop(std::io::copy(&mut answer, &mut client));
    drop(client.shutdown(std::net::Shutdown::Both));
    daemon.wait().unwrap();
}

/// How a server sends its answer.
#[derive(Clone, Copy)]
pub enum Pace {
    /// 8 KiB in each tenth of a second.
    Slow,
    /// It stops for good after 100 KiB.
    Stalling,
}

/// A reader that gives its bytes at a pace.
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
