//! An HTTP server on loopback that can misbehave: cut a body short, or never end one.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Cursor, Read, Write};
use std::net::TcpListener;
use std::path::Path;
use std::sync::Arc;

/// A request that the server got.
#[derive(Clone, Debug)]
pub struct Incoming {
    pub method: String,
    /// The path, with its query if it has one.
    pub path: String,
    /// The headers, with lower-case names.
    pub headers: BTreeMap<String, String>,
    pub body: Vec<u8>,
}

impl Incoming {
    /// Reads one request. Returns `None` if the client hangs up first.
    fn read(stream: impl Read) -> Option<Self> {
        let mut reader = BufReader::new(stream);
        let mut lines = reader.by_ref().lines().map_while(Result::ok);
        let request_line = lines.next()?;
        let mut words = request_line.split(' ');

        let mut headers = BTreeMap::new();
        for line in lines.take_while(|line| !line.is_empty()) {
            if let Some((name, value)) = line.split_once(": ") {
                headers.insert(name.to_lowercase(), value.to_owned());
            }
        }

        let length = headers
            .get("content-length")
            .map_or(0, |length| length.parse().unwrap());
        let mut body = vec![0; length];
        reader.read_exact(&mut body).ok()?;
        Some(Self {
            method: words.next()?.to_owned(),
            path: words.next()?.to_owned(),
            headers,
            body,
        })
    }
}

/// An answer to a request. Its body ends where the connection does, unless a header says otherwise.
pub struct Response {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Box<dyn Read>,
}

impl Response {
    /// Makes a response with no headers.
    pub fn new(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self {
            status,
            headers: Vec::new(),
            body: Box::new(Cursor::new(body.into())),
        }
    }

    /// Answers as a static file server does for the directory `root`.
    pub fn file(root: &Path, request: &Incoming) -> Self {
        match std::fs::read(root.join(request.path.trim_start_matches('/'))) {
            Ok(bytes) => Self::new(200, bytes),
            Err(_) => Self::new(404, ""),
        }
    }

    /// Adds a header.
    #[must_use]
    pub fn header(mut self, name: &str, value: impl ToString) -> Self {
        self.headers.push((name.to_owned(), value.to_string()));
        self
    }

    /// Gives the response an ETag that never changes, or answers 304 if the client has it.
    #[must_use]
    pub fn unless_cached(self, request: &Incoming) -> Self {
        if request.headers.contains_key("if-none-match") {
            Self::new(304, "")
        } else {
            self.header("etag", "\"1\"")
        }
    }

    fn send(mut self, mut stream: impl Write) -> std::io::Result<()> {
        let mut head = format!("HTTP/1.1 {} X\r\nconnection: close\r\n", self.status);
        for (name, value) in &self.headers {
            head += &format!("{name}: {value}\r\n");
        }
        head += "\r\n";

        stream.write_all(head.as_bytes())?;
        std::io::copy(&mut self.body, &mut stream)?;
        Ok(())
    }
}

/// Serves until the process ends, each connection on a thread of its own. Returns the base URL.
pub fn serve(handler: impl Fn(Incoming) -> Response + Send + Sync + 'static) -> String {
    let listener = listen();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let handler = Arc::new(handler);
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let handler = handler.clone();
            drop(stream.set_nodelay(true));
            std::thread::spawn(move || answer(stream, &*handler));
        }
    });
    url
}

/// Reads one request from `stream`, and answers it.
pub fn answer(mut stream: impl Read + Write, handler: &dyn Fn(Incoming) -> Response) {
    if let Some(request) = Incoming::read(&mut stream) {
        // A client may hang up at any time, and many tests are about one that does.
        drop(handler(request).send(stream));
    }
}

/// Leaves the connection open and silent, until the process ends.
pub fn never() -> ! {
    loop {
        std::thread::park();
    }
}

/// Listens on a free port of loopback.
pub fn listen() -> TcpListener {
    TcpListener::bind("127.0.0.1:0").unwrap()
}

/// Compresses `bytes` as one gzip member.
pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}
