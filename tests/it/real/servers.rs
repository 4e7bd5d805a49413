//! A real object store, web server and MCP server.

use super::server::{Server, curl, free_port};
use crate::registry::publishing::eight_publishers;
use crate::support::*;

/// Starts SeaweedFS with the bucket `skills`, and returns its URL too.
///
/// Anyone may read. The key `narrow` may also write, but not list.
fn start_object_store(world: &World) -> (Server, String) {
    let identities = json!([
        {
            "name": "ci",
            "credentials": [{"accessKey": "dummy", "secretKey": "dummy-secret"}],
            "actions": ["Admin", "Read", "Write", "List"],
        },
        {
            "name": "publisher",
            "credentials": [{"accessKey": "narrow", "secretKey": "narrow-secret"}],
            "actions": ["Read", "Write"],
        },
        {"name": "anonymous", "actions": ["Read"]},
    ]);
    world
        .write_json("../s3.json", &json!({"identities": identities}))
        .write("../data/keep", "");

    let port = free_port();
    let mut weed = world.program(
        "weed",
        "server -ip=127.0.0.1 -ip.bind=127.0.0.1 -dir=../data -master.volumeSizeLimitMB=16 \
         -volume.max=40 -s3 -s3.config=../s3.json",
    );
    // Otherwise it listens on one fixed port too, and a second store cannot start.
    weed.arg("-s3.port.iceberg=0");
    weed.arg(format!("-s3.port={port}"));
    weed.arg(format!("-s3.port.grpc={}", free_port()));
    for part in ["master", "volume", "filer"] {
        weed.arg(format!("-{part}.port={}", free_port()));
        weed.arg(format!("-{part}.port.grpc={}", free_port()));
    }

    let url = format!("http://127.0.0.1:{port}");
    let put = "-X PUT --aws-sigv4 aws:amz:us-east-1:s3 -u dummy:dummy-secret \
               -H 'x-amz-content-sha256: UNSIGNED-PAYLOAD'";
    let server = Server::start(&mut weed, || {
        curl(world, &format!("{put} {url}/skills"));
        curl(world, &format!("{put} {url}/skills/probe -d x"))
    });
    (server, url)
}

/// Returns `world` with the narrow key for the store at `url`.
fn as_publisher(world: &World, url: &str) -> World {
    world
        .env("AWS_ACCESS_KEY_ID", "narrow")
        .env("AWS_SECRET_ACCESS_KEY", "narrow-secret")
        .env("AWS_SESSION_TOKEN", "")
        .env("AWS_ENDPOINT_URL", url)
}

#[test]
#[ignore = "needs weed (SeaweedFS) and curl"]
fn eight_publishers_to_a_real_bucket_lose_no_version() {
    let world = World::new();
    let (_server, url) = start_object_store(&world);
    let publisher = as_publisher(&world, &url);
    eight_publishers(&publisher, "s3://skills/v1");
    publisher.ok("yank kit@1.7.0 --registry s3://skills/v1");

    world.ok(&format!("registry add acme {url}/skills/v1"));
    world.ok("search kit").stdout_has("1.6.0");
    for minor in 0..7 {
        world.ok(&format!("install kit@1.{minor}.0"));
        assert_eq!(world.installed(), [format!("kit 1.{minor}.0")]);
    }
}

#[test]
#[ignore = "needs weed (SeaweedFS) and curl"]
fn a_real_bucket_serves_a_rewritten_index_with_the_headers_that_a_cdn_needs() {
    let world = World::with_source(&release("kit", "1.0.0"));
    let (_server, url) = start_object_store(&world);
    let publisher = as_publisher(&world, &url);
    publisher.ok("publish ../kit --registry s3://skills/v1");
    publisher.ok("yank kit@1.0.0 --registry s3://skills/v1");

    assert!(curl(
        &world,
        &format!("-D ../headers {url}/skills/v1/index/kit.json")
    ));
    world
        .read("../headers")
        .has("Content-Type: application/json")
        .has("Cache-Control: no-cache");
}

/// nginx, serving a registry only to those with the token `s3cret`.
struct Nginx {
    url: String,
    /// The variable in which skillpm looks for this server's token.
    token_variable: String,
    _server: Server,
}

impl Nginx {
    /// Publishes `app` and its dependency `lib`, and serves them.
    fn start(world: &World) -> Self {
        let needs = "[dependencies]\nlib = \"1\"\ntest-runner = \"1\"";
        world.publish(&release("lib", "1.2.0+build.1"));
        world.publish(&[package("app", "1.0.0", needs), skill("b", "", "x")]);

        // As a registry that was compressed for a CDN, it sends this index encoded to every client.
        let index = "../registry/index/app.json";
        world
            .write(&format!("{index}.gz"), http::gzip(&world.read_bytes(index)))
            .delete(index);

        let port = free_port();
        let url = format!("http://127.0.0.1:{port}");
        world.write(
            "../nginx.conf",
            NGINX_CONF.replace("PORT", &port.to_string()),
        );
        let arguments = format!("-p {} -c nginx.conf -e stderr", world.root.display());
        let server = Server::start(&mut world.program("nginx", &arguments), || {
            curl(
                world,
                &format!("-H 'Authorization: Bearer s3cret' {url}/config.json"),
            )
        });
        Self {
            url,
            token_variable: format!("SKILLPM_TOKEN_127_0_0_1_{port}"),
            _server: server,
        }
    }

    /// Installs `app` with the token, and returns the world that has the token.
    fn install_app(&self, world: &World) -> World {
        let world = world.env(&self.token_variable, "s3cret");
        world.ok(&format!("registry add acme {}", self.url));
        world.ok("install app");
        world
    }
}

const NGINX_CONF: &str = r#"
daemon off;
master_process off;
pid nginx.pid;
events {}
http {
    access_log access.log;
    client_body_temp_path tmp;
    proxy_temp_path tmp;
    fastcgi_temp_path tmp;
    uwsgi_temp_path tmp;
    scgi_temp_path tmp;
    server {
        listen 127.0.0.1:PORT;
        root registry;
        gzip_static always;
        if ($http_authorization != "Bearer s3cret") { return 401; }
    }
}
"#;

#[test]
#[ignore = "needs nginx and curl"]
fn a_401_from_nginx_names_the_variable_for_a_token() {
    let world = World::new();
    let nginx = Nginx::start(&world);
    world
        .refuses(&format!("registry add acme {}", nginx.url))
        .stderr_has("401")
        .stderr_has(&nginx.token_variable);
}

#[test]
#[ignore = "needs nginx and curl"]
fn nginx_serves_a_package_with_its_dependencies() {
    let world = World::new();
    let installed = Nginx::start(&world).install_app(&world).installed();
    assert_eq!(
        installed,
        ["app 1.0.0", "lib 1.2.0+build.1", "test-runner 1.0.0"]
    );
}

#[test]
#[ignore = "needs nginx and curl"]
fn nginx_revalidates_an_index_for_an_update() {
    let world = World::new();
    let nginx = Nginx::start(&world);
    nginx.install_app(&world).ok("update");
    world
        .read("../access.log")
        .has("/index/app.json HTTP/1.1\" 304");
}

/// Runs with `flags`, and returns what a package's filesystem server gives for a file of the
/// project.
fn read_through_server(flags: &str) -> String {
    let servers =
        json!({"files": {"command": "mcp-server-filesystem", "args": ["${CLAUDE_PROJECT_DIR}"]}});
    let world = World::with(&[file(".mcp.json", servers)]);
    let read = tool(
        "mcp__plugin_kit_files__read_text_file",
        json!({"path": world.path("note")}),
    );
    let model = Model::calling(&[read]);
    world
        .using(&model)
        .write("note", "THE-NOTE")
        .ok(&format!("run -p go {flags}"));
    model.result()
}

#[test]
#[ignore = "needs mcp-server-filesystem"]
fn a_real_mcp_servers_tool_needs_a_rule() {
    read_through_server("").has("Permission denied");
}

#[test]
#[ignore = "needs mcp-server-filesystem"]
fn a_real_mcp_server_is_called() {
    assert_eq!(
        read_through_server("--allowed-tools mcp__plugin_kit_files"),
        "THE-NOTE"
    );
}
