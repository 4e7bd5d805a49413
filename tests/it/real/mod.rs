//! Against real programs and real plugins. `.ci/run` installs them all, and runs these with `--ignored`.

mod claude;
mod corpus;
mod hosts;
mod local_model;
mod packages;
#[cfg(target_os = "linux")]
mod sandbox;
mod servers;

use std::process::{Child, Command, Stdio};

use crate::support::*;

/// A folder that CI has filled.
fn provided(variable: &str) -> String {
    std::env::var(variable).unwrap_or_else(|_| panic!("`{variable}` is not set"))
}

/// Unpacks one repository of the corpus into a git repository, and returns its URL.
fn corpus(world: &World, name: &str) -> String {
    let archive =
        std::fs::File::open(format!("{}/{name}.tar.gz", provided("SKILLPM_TEST_CORPUS"))).unwrap();
    tar::Archive::new(flate2::read::GzDecoder::new(archive))
        .unpack(&world.root)
        .unwrap();
    world.commit(&format!("../{name}"), &[])
}

/// Each repository of the corpus, with its packages' expected contents.
fn expected() -> serde_json::Map<String, Value> {
    serde_json::from_slice(
        &std::fs::read(format!("{}/expected.json", provided("SKILLPM_TEST_CORPUS"))).unwrap(),
    )
    .unwrap()
}

fn strings(list: &Value) -> Vec<String> {
    let mut all: Vec<_> = list
        .as_array()
        .unwrap()
        .iter()
        .map(|item| item.as_str().unwrap().to_owned())
        .collect();
    all.sort();
    all
}

/// A server that is ended when dropped.
struct Server(Child);

impl Server {
    /// Starts `command`, and waits until `is_ready`.
    fn start(command: &mut Command, is_ready: impl Fn() -> bool) -> Self {
        let mut server = Self(
            command
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .unwrap(),
        );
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

fn curl(world: &World, arguments: &str) -> bool {
    world
        .program("curl", &format!("-fs -m 5 -o /dev/null {arguments}"))
        .status()
        .unwrap()
        .success()
}
