//! Starting a real server for the length of a test.

use std::net::TcpListener;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};

use crate::support::*;

/// A server that is ended when dropped.
pub struct Server(Child);

impl Server {
    /// Starts `command`, and waits until `is_ready`.
    pub fn start(command: &mut Command, is_ready: impl Fn() -> bool) -> Self {
        command.stdout(Stdio::null()).stderr(Stdio::null());
        let mut server = Self(command.spawn().unwrap());

        for _ in 0..600 {
            assert!(server.0.try_wait().unwrap().is_none(), "{command:?} ended");
            if is_ready() {
                return server;
            }
            std::thread::sleep(std::time::Duration::from_millis(200));
        }
        panic!("{command:?} never became ready");
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        drop(self.0.kill().and_then(|()| self.0.wait()));
    }
}

/// Returns a port of loopback that is free, and that no other test will take.
///
/// It lies below the ports that the system hands out, any of which another test's connection could
/// get before the server listens.
pub fn free_port() -> u16 {
    static TRIED: AtomicU32 = AtomicU32::new(0);
    loop {
        let turn = std::process::id() % 100 * 100 + TRIED.fetch_add(1, Ordering::Relaxed);
        let port = u16::try_from(20_000 + turn % 10_000).unwrap();
        if TcpListener::bind(("127.0.0.1", port)).is_ok() {
            return port;
        }
    }
}

/// Makes a request with curl, and tells whether it succeeded.
pub fn curl(world: &World, arguments: &str) -> bool {
    let output = world.run_program("curl", &format!("-fs -m 5 -o /dev/null {arguments}"));
    output.code == Some(0)
}
