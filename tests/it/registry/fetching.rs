//! Installing from a registry over HTTP.

use std::io::Read;
use std::sync::{Arc, Mutex};

use crate::support::http::{self, Incoming, Response};
use crate::support::*;

const INSTALLED_SKILL: &str = ".claude/skills/kit/skills/a/SKILL.md";

/// A project whose registry `acme` is served over HTTP, and which has a token for it.
struct Served {
    world: World,
    url: String,
    requests: Arc<Mutex<Vec<Incoming>>>,
}

impl Served {
    /// Serves a registry through `answer`, which is given each request and the response of a file
    /// server.
    fn by(answer: impl Fn(&Incoming, Response) -> Response + Send + Sync + 'static) -> Self {
        let world = World::new();
        world.publish(&[package("kit", "1.0.0", ""), skill("a", "", "RIGHT")]);
        world.publish(&release("unrelated", "1.0.0"));

        let root = world.path("../registry");
        let requests: Arc<Mutex<Vec<Incoming>>> = Arc::default();
        let log = requests.clone();
        let url = http::serve(move |request| {
            log.lock().unwrap().push(request.clone());
            answer(&request, Response::file(&root, &request))
        });

        world
            .write("skillpm.toml", format!("[registries]\nacme = \"{url}\"\n"))
            .write(
                "~/.config/skillpm/config.toml",
                format!("[tokens]\n\"{url}\" = \"TOKEN\"\n"),
            );
        Self {
            world,
            url,
            requests,
        }
    }

    fn paths(&self) -> Vec<String> {
        let requests = self.requests.lock().unwrap();
        requests
            .iter()
            .map(|request| request.path.clone())
            .collect()
    }

    /// Returns one header of each request so far, or `none` where it was not sent.
    fn header(&self, name: &str) -> Vec<String> {
        let requests = self.requests.lock().unwrap();
        requests
            .iter()
            .map(|request| {
                request
                    .headers
                    .get(name)
                    .map_or("none", String::as_str)
                    .to_owned()
            })
            .collect()
    }
}

/// A wrong answer of a server.
type Fault = fn() -> Response;

/// The faults that are worth a retry, each with what is said of it if it lasts.
const PASSING_FAULTS: [(Fault, &str); 3] = [
    (|| Response::new(429, "").header("retry-after", 0), "429"),
    (|| Response::new(500, "").header("retry-after", 0), "500"),
    (
        || Response::new(200, "half").header("content-length", 999),
        "connection failed",
    ),
];

/// Asserts that an install is refused with `message` if every request for an archive meets `fault`.
#[track_caller]
fn assert_refused_after(fault: Fault, message: &str) {
    let served = Served::by(move |request, file| {
        if request.path.ends_with(".gz") {
            fault()
        } else {
            file
        }
    });
    served.world.refuses("install kit@acme").stderr_has(message);
}

#[test]
fn a_passing_fault_is_retried() {
    for (fault, _) in PASSING_FAULTS {
        let asked = Mutex::new(std::collections::HashSet::new());
        let Served { world, .. } = Served::by(move |request, file| {
            let is_first_attempt = asked.lock().unwrap().insert(request.path.clone());
            if is_first_attempt { fault() } else { file }
        });
        world.ok("install kit@acme");
        world.read(INSTALLED_SKILL).has("RIGHT");
    }
}

#[test]
fn a_lasting_fault_changes_nothing() {
    for (fault, message) in PASSING_FAULTS {
        assert_refused_after(fault, message);
    }
}

#[test]
fn a_missing_archive_changes_nothing() {
    assert_refused_after(|| Response::new(404, ""), "was not found");
}

#[test]
fn a_registry_that_never_answers_is_waited_for_once() {
    let served = Served::by(|_, _| http::never());
    served
        .world
        .env("SKILLPM_NETWORK_TIMEOUT", 2)
        .refuses("install kit@acme")
        .stderr_has("did not answer in time");
    assert_eq!(served.paths().len(), 1);
}

/// Makes the registry anew, with other files as `kit` 1.0.0.
fn replace_release(world: &World) {
    world
        .delete("../registry")
        .publish(&[package("kit", "1.0.0", ""), skill("a", "", "WRONG")]);
}

#[test]
fn a_replaced_release_is_refused_though_its_index_agrees() {
    let Served { world, .. } = Served::by(|_, file| file);
    world.ok("install kit@acme");
    replace_release(&world);
    world
        .refuses("update")
        .stderr_has("has replaced the files of `kit` 1.0.0");
}

#[test]
fn an_archive_that_differs_from_its_index_is_refused() {
    let Served { world, .. } = Served::by(|_, file| file);
    world.ok("install kit@acme");
    let index = world.read("../registry/index/kit.json");
    replace_release(&world);
    world.write("../registry/index/kit.json", index);
    world
        .as_user("stranger")
        .refuses("install")
        .stderr_has("expected digest");
}

#[test]
fn an_install_asks_only_for_what_it_needs() {
    let served = Served::by(|_, file| file);
    served.world.ok("install kit");
    assert_eq!(
        served.paths(),
        ["/index/kit.json", "/archives/kit/kit-1.0.0.tar.gz"]
    );
}

#[test]
fn an_update_only_revalidates_the_index() {
    let served = Served::by(|request, file| file.unless_cached(request));
    served.world.ok("install kit");
    served.world.ok("update");
    assert_eq!(served.paths().last().unwrap(), "/index/kit.json");
    assert_eq!(served.header("if-none-match"), ["none", "none", "\"1\""]);
}

#[test]
fn a_token_does_not_follow_a_redirect_to_another_origin() {
    let mirror = Served::by(|_, file| file);
    let elsewhere = mirror.url.clone();
    let served = Served::by(move |request, _| {
        Response::new(302, "").header("location", format!("{elsewhere}{}", request.path))
    });

    served.world.ok("install kit@acme");
    assert_eq!(served.header("authorization"), ["Bearer TOKEN"; 2]);
    assert_eq!(mirror.header("authorization"), ["none"; 2]);
}

#[test]
fn a_proxy_is_honoured() {
    let world = World::new();
    world.publish(&release("kit", "1.0.0"));
    let root = world.path("../registry");
    let proxy = http::serve(move |mut request| {
        request.path = request.path.replace("http://registry.invalid", "");
        Response::file(&root, &request)
    });
    world.write(
        "skillpm.toml",
        "[registries]\nacme = \"http://registry.invalid\"\n",
    );
    world.env("http_proxy", proxy).ok("install kit@acme");
}

fn gzip_encoded(mut file: Response) -> Response {
    let mut bytes = Vec::new();
    file.body.read_to_end(&mut bytes).unwrap();
    Response::new(file.status, http::gzip(&bytes)).header("content-encoding", "gzip")
}

#[test]
fn a_registry_may_send_every_file_gzip_encoded() {
    let Served { world, .. } = Served::by(|_, file| gzip_encoded(file));
    world.ok("install kit");
    world.ok("update --offline");
}

#[test]
fn an_archive_whose_own_compression_is_declared_as_its_encoding_installs() {
    let Served { world, .. } = Served::by(|request, file| {
        if request.path.ends_with(".gz") {
            file.header("content-encoding", "gzip")
        } else {
            file
        }
    });
    world.ok("install kit");
}
