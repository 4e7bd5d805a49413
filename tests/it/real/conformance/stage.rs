//! The scratch world that a scenario is played in, and the paths that differ from play to play.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use walkdir::WalkDir;

use super::scenario::Scenario;
use super::servers::Servers;
use super::tls::CERTIFICATE;
use crate::real::corpus;
use crate::support::*;

/// Where the plugin's files are. The client loads them from there, and skillpm installs them.
pub const PLUGIN: &str = "../kit";

/// The command `record NAME`, which keeps what a hook is given as one line of `~/records/NAME`.
const RECORD: &str = "#!/bin/sh\nprintf '%s\\n' \"$(cat)\" >>\"$(dirname \"$0\")/../records/$1\"\n";

/// The plugin's directory in either program, once the other paths have their names.
static PLUGIN_ROOT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("<root>/kit\\b|<home>/[^\\s\"]*/unpacked-v1/[^/]+/files").unwrap());

/// A world with a scenario's files.
#[derive(Clone)]
pub struct Stage {
    pub world: World,
    /// Each name, such as `<project>`, with what it stands for. A path comes before its parent.
    names: Vec<(&'static str, String)>,
}

impl Stage {
    /// Writes the files of `scenario` into `world`.
    pub fn new(scenario: &Scenario, world: &World, servers: &Servers) -> Self {
        let mut world = world.first_on_path("~/bin");
        let mut names = vec![
            ("<project>", world.project.display().to_string()),
            ("<home>", world.home.display().to_string()),
            ("<root>", world.root.display().to_string()),
            ("<server>", servers.url.clone()),
        ];
        if let Some(url) = &servers.secure_url {
            names.push(("<site>", url.clone()));
            for variable in ["NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE"] {
                world = world.env(variable, world.path(CERTIFICATE).display());
            }
        }

        world.write("~/bin/record", RECORD);
        world.chmod("~/bin/record", 0o755);
        std::fs::create_dir(world.path("~/records")).unwrap();

        if let Some(path) = &scenario.corpus_plugin {
            corpus::copy_directory(&world, path, PLUGIN);
        }

        let stage = Self { world, names };
        stage.write_configuration(scenario);
        for (path, content) in &scenario.files {
            content.write(&stage.world, path, |text| stage.expand(text));
        }
        for (path, content) in &scenario.plugin {
            let path = format!("{PLUGIN}/{path}");
            content.write(&stage.world, &path, |text| stage.expand(text));
        }
        stage
    }

    /// Writes the files that the scenario's other fields stand for. Its own may replace them.
    fn write_configuration(&self, scenario: &Scenario) {
        if let Some(settings) = &scenario.settings {
            let text = self.expand(&settings.to_string());
            self.world.write(".claude/settings.json", text);
        }
        if scenario.has_plugin() {
            self.world.write_all(PLUGIN, &[plugin("kit", "1.0.0")]);
        }

        let mut servers = BTreeMap::new();
        for (name, server) in &scenario.mcp {
            if !server.unlisted {
                let url = self.expand(&format!("<server>/mcp/{name}"));
                servers.insert(name, json!({"type": "http", "url": url}));
            }
        }
        if !servers.is_empty() {
            self.world.write_all(".", &[mcp_servers(json!(servers))]);
        }
    }

    /// Returns `text` with this play's paths in place of their names.
    pub fn expand(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for (name, value) in &self.names {
            text = text.replace(name, value);
        }
        text
    }

    /// Returns `text` with names in place of this play's paths.
    pub fn abbreviate(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for (name, value) in &self.names {
            text = text.replace(value, name);
        }
        PLUGIN_ROOT.replace_all(&text, "<plugin>").into_owned()
    }

    /// Returns each file outside the home and git's directories, by its path from the project.
    pub fn snapshot(&self) -> BTreeMap<String, String> {
        let entries = WalkDir::new(&self.world.root)
            .into_iter()
            .filter_entry(|entry| entry.file_name() != ".git" && entry.path() != self.world.home);

        let mut files = BTreeMap::new();
        for entry in entries.flatten() {
            let Ok(bytes) = std::fs::read(entry.path()) else {
                continue;
            };
            let path = self.abbreviate(entry.path().to_str().unwrap());
            let path = path.replace("<project>/", "").replace("<root>", "..");
            let text = self.abbreviate(&bytes.escape_ascii().to_string());
            files.insert(path, text);
        }
        files
    }
}
