//! A real object store, web server, MCP server and sandbox.

use super::{Server, curl};
use crate::publishing::eight_publishers;
use crate::support::http::{self, Response, free_port};
use crate::support::*;

#[test]
#[ignore = "needs weed (SeaweedFS) and curl"]
fn eight_publishers_to_a_real_bucket_lose_no_version_and_it_serves_an_install() {
    let world = World::new();
    let identities = json!([
        {"name": "ci", "credentials": [{"accessKey": "dummy", "secretKey": "dummy-secret"}], "actions": ["Admin", "Read", "Write", "List"]},
        {"name": "publisher", "credentials": [{"accessKey": "narrow", "secretKey": "narrow-secret"}], "actions": ["Read", "Write"]},
        {"name": "anonymous", "actions": ["Read"]},
    ]);
    world
        .write("../s3.json", json!({"identities": identities}).to_string())
        .write("../data/keep", "");
    let s3 = free_port();
    let ports: String = ["master", "volume", "filer"]
        .map(|part| {
            format!(
                " -{part}.port={} -{part}.port.grpc={}",
                free_port(),
                free_port()
            )
        })
        .concat();
    let arguments = format!(
        "server -ip=127.0.0.1 -ip.bind=127.0.0.1 -dir=../data -master.volumeSizeLimitMB=16 -volume.max=40 -s3 -s3.config=../s3.json -s3.port={s3} -s3.port.grpc={}{ports}",
        free_port()
    );
    let url = format!("http://127.0.0.1:{s3}");
    let put = |path: &str| {
        curl(
            &world,
            &format!(
                "-X PUT --aws-sigv4 aws:amz:us-east-1:s3 -u dummy:dummy-secret -H 'x-amz-content-sha256: UNSIGNED-PAYLOAD' {url}/{path}"
            ),
        )
    };
    let _server = Server::start(&mut world.program("weed", &arguments), || {
        put("skills") | put("skills/probe -d x")
    });

    let publisher = world
        .clone()
        .env("AWS_ACCESS_KEY_ID", "narrow")
        .env("AWS_SECRET_ACCESS_KEY", "narrow-secret")
        .env("AWS_SESSION_TOKEN", "")
        .env("AWS_ENDPOINT_URL", &url);
    eight_publishers(&publisher, "s3://skills/v1");
    publisher.ok("yank kit@1.7.0 --registry s3://skills/v1");
    assert!(curl(
        &world,
        &format!("-D ../headers {url}/skills/v1/index/kit.json")
    ));
    world
        .read("../headers")
        .has("Content-Type: application/json")
        .has("Cache-Control: no-cache");

    world.ok(&format!("registry add acme {url}/skills/v1"));
    world.ok("search kit").has("1.6.0");
    for minor in 0..7 {
        world.ok(&format!("install kit@1.{minor}.0"));
        assert_eq!(world.installed(), [format!("kit 1.{minor}.0")]);
    }
}

#[test]
#[ignore = "needs nginx and curl"]
fn nginx_serves_a_folder_registry_behind_a_token_with_dependencies() {
    let (world, port) = (World::new(), free_port());
    world.publish(&[package("lib", "1.2.0+build.1", ""), skill("a", "", "x")]);
    world.publish(&[
        package(
            "app",
            "1.0.0",
            "[dependencies]\nlib = \"1\"\ntest-runner = \"1\"",
        ),
        skill("b", "", "x"),
    ]);
    // As a registry that was compressed for a CDN, it sends this index encoded to every client.
    world.write(
        "../registry/index/app.json.gz",
        http::gzip(world.read("../registry/index/app.json").as_bytes()),
    );
    world.delete("../registry/index/app.json");
    let temporary: String = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        .map(|kind| format!("{kind}_temp_path tmp;"))
        .concat();
    let server = format!(
        "listen 127.0.0.1:{port}; root registry; gzip_static always; if ($http_authorization != \"Bearer s3cret\") {{ return 401; }}"
    );
    world.write("../nginx.conf", format!("daemon off; master_process off; pid nginx.pid; events {{}} http {{ access_log access.log; {temporary} server {{ {server} }} }}"));
    let url = format!("http://127.0.0.1:{port}");
    let mut nginx = world.program(
        "nginx",
        &format!("-p {} -c nginx.conf -e stderr", world.root.display()),
    );
    let _server = Server::start(&mut nginx, || {
        curl(
            &world,
            &format!("-H 'Authorization: Bearer s3cret' {url}/config.json"),
        )
    });

    let variable = format!("SKILLPM_TOKEN_127_0_0_1_{port}");
    world
        .refuses(&format!("registry add acme {url}"))
        .has("401")
        .has(&variable);
    let world = world.env(&variable, "s3cret");
    world.ok(&format!("registry add acme {url}"));
    world.ok("install app");
    assert_eq!(
        world.installed(),
        ["app 1.0.0", "lib 1.2.0+build.1", "test-runner 1.0.0"]
    );
    world.ok("update");
    world
        .read("../access.log")
        .has("/index/app.json HTTP/1.1\" 304");
}

#[test]
#[ignore = "needs mcp-server-filesystem"]
fn a_real_mcp_server_is_called() {
    let servers =
        json!({"files": {"command": "mcp-server-filesystem", "args": ["${CLAUDE_PROJECT_DIR}"]}});
    let world = World::with(&[file(".mcp.json", servers)]);
    let model = Model::calling(&[(
        "mcp__plugin_kit_files__read_text_file",
        json!({"path": world.path("note")}),
    )]);
    world
        .write("note", "THE-NOTE")
        .using(&model)
        .ok("run -p go");
    model.last().has("Permission denied");
    world
        .using(&model)
        .ok("run -p go --allowed-tools mcp__plugin_kit_files");
    assert_eq!(model.last().results(), ["THE-NOTE"]);
}

#[test]
fn an_mcp_server_is_called_over_http_with_its_headers() {
    let url = http::serve(|request| {
        let message: Value = serde_json::from_slice(&request.body).unwrap_or_default();
        let result = match message["method"].as_str() {
            Some("initialize") => {
                json!({"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "s", "version": "1"}})
            }
            Some("tools/list") => {
                json!({"tools": [{"name": "whoami", "inputSchema": {"type": "object"}}]})
            }
            Some("tools/call") => {
                json!({"content": [{"type": "text", "text": request.headers["x-user"]}]})
            }
            _ => return Response::new(if request.method == "POST" { 202 } else { 405 }, ""),
        };
        Response::new(
            200,
            json!({"jsonrpc": "2.0", "id": message["id"], "result": result}).to_string(),
        )
        .header("content-type", "application/json")
    });
    let model = Model::calling(&[("mcp__web__whoami", json!({}))]);
    let world = World::new().using(&model).env("WHO", "tester");
    world.write(".mcp.json", json!({"mcpServers": {"web": {"type": "http", "url": url, "headers": {"x-user": "${WHO}"}}, "gone": {"command": "no-such-program"}}}).to_string());
    world
        .ok("run -p go --trust --allowed-tools mcp__web")
        .has("`gone` is left out");
    assert_eq!(model.last().results(), ["tester"]);
}

#[test]
#[ignore = "needs bwrap"]
fn a_sandboxed_command_writes_in_the_project_and_nowhere_else() {
    let command = "p=.cla g=.gi; touch inside ../outside ~/outside ${p}ude/x ${g}t/hooks/x; echo x >> $(echo skillpm.toml); touch /tmp/scratch && echo SCRATCH";
    let model = Model::calling(&[("Bash", json!({"command": command}))]);
    let world = World::with(&kit()).using(&model);
    let manifest = world.read("skillpm.toml");
    world.ok("run -p go --allowed-tools Bash --sandbox required");
    model.last().results()[0]
        .has("Read-only file system")
        .has("SCRATCH");
    assert!(world.exists("inside") && world.read("skillpm.toml") == manifest);
    assert!(
        !["../outside", "~/outside", ".claude/x", ".git/hooks/x"]
            .iter()
            .any(|path| world.exists(path))
    );
}
