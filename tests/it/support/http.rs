//! An HTTP server on loopback that can misbehave: cut a body short, or never end one.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::Stdio;
use std::sync::Arc;

use super::World;

#[derive(Clone, Debug)]
pub struct Incoming {
    pub method: String,
    pub path: String,
    /// With lower-case names.
    pub headers: BTreeMap<String, String>,
    pub body: Vec<u8>,
}

pub struct Response {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Box<dyn Read>,
}

impl Response {
    pub fn new(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self {
            status,
            headers: Vec::new(),
            body: Box::new(std::io::Cursor::new(body.into())),
        }
    }

    pub fn header(mut self, name: &str, value: impl ToString) -> Self {
        self.headers.push((name.to_owned(), value.to_string()));
        self
    }

    pub fn file(root: &Path, request: &Incoming) -> Self {
        std::fs::read(root.join(&request.path[1..]))
            .map_or(Self::new(404, ""), |bytes| Self::new(200, bytes))
    }

    /// What git's own HTTP server answers, for the repositories beside the project.
    pub fn git(world: &World, request: &Incoming) -> Self {
        let (path, query) = request.path.split_once('?').unwrap_or((&request.path, ""));
        let header = |name: &str| request.headers.get(name).cloned().unwrap_or_default();
        let mut backend = world.program("git", "http-backend");
        backend
            .env("GIT_PROJECT_ROOT", &world.root)
            .env("GIT_HTTP_EXPORT_ALL", "1")
            .env("PATH_INFO", path)
            .env("QUERY_STRING", query)
            .env("REQUEST_METHOD", &request.method)
            .env("CONTENT_TYPE", header("content-type"))
            .env("GIT_PROTOCOL", header("git-protocol"));
        let mut child = backend.stdin(Stdio::piped()).spawn().unwrap();
        child
            .stdin
            .take()
            .unwrap()
            .write_all(&request.body)
            .unwrap();

        let output = child.wait_with_output().unwrap().stdout;
        let split = output
            .windows(4)
            .position(|window| window == b"\r\n\r\n")
            .unwrap();
        let mut response = Self::new(200, &output[split + 4..]);
        for (name, value) in String::from_utf8_lossy(&output[..split])
            .lines()
            .filter_map(|line| line.split_once(": "))
        {
            response = response.header(name, value);
        }
        response
    }
}

/// Leaves the connection open and silent, until the process ends.
pub fn never() -> ! {
    loop {
        std::thread::park();
    }
}

/// `bytes` as one gzip member.
pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// Serves until the process ends, and returns the base URL.
pub fn serve(handler: impl Fn(Incoming) -> Response + Send + Sync + 'static) -> String {
    let (listener, handler) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(handler));
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let handler = handler.clone();
            std::thread::spawn(move || answer(stream, &*handler));
        }
    });
    url
}

fn answer(mut stream: TcpStream, handler: &dyn Fn(Incoming) -> Response) -> Option<()> {
    let mut reader = BufReader::new(&stream);
    let head: Vec<_> = reader
        .by_ref()
        .lines()
        .map_while(Result::ok)
        .take_while(|line| !line.is_empty())
        .collect();
    let mut words = head.first()?.split(' ').map(str::to_owned);
    let headers: BTreeMap<_, _> = head
        .iter()
        .filter_map(|line| line.split_once(": "))
        .map(|(name, value)| (name.to_lowercase(), value.to_owned()))
        .collect();
    let mut body = vec![
        0;
        headers
            .get("content-length")
            .map_or(0, |length| length.parse().unwrap())
    ];
    reader.read_exact(&mut body).ok()?;
    let mut response = handler(Incoming {
        method: words.next()?,
        path: words.next()?,
        headers,
        body,
    });
    let headers: String = response
        .headers
        .iter()
        .map(|(name, value)| format!("{name}: {value}\r\n"))
        .collect();
    stream.set_nodelay(true).ok()?;
    stream
        .write_all(
            format!(
                "HTTP/1.1 {} X\r\nconnection: close\r\n{headers}\r\n",
                response.status
            )
            .as_bytes(),
        )
        .ok()?;
    std::io::copy(&mut response.body, &mut stream)
        .ok()
        .map(drop)
}

/// A port that is free now.
pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap()
        .port()
}
