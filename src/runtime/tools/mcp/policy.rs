//! Which MCP servers Claude Code's settings let a run start.

use url::{Position, Url};

use crate::base::text::wildcard;
use crate::project::client::{ClientSettings, ServerPattern, SettingsFile};

/// What a server runs or calls, with its variables put in.
pub(super) enum ServerAddress {
    /// The program and its arguments.
    Command(Vec<String>),
    Url(String),
}

impl ServerAddress {
    /// Returns whether `pattern` names it, or `None` if the pattern is not about its kind of
    /// address.
    fn matches(&self, pattern: &ServerPattern) -> Option<bool> {
        match self {
            Self::Command(words) => Some(pattern.server_command.as_ref()? == words),
            Self::Url(url) => Some(url_matches(pattern.server_url.as_ref()?, url)),
        }
    }
}

/// Returns whether the user or the project has turned off the server `name` of `.mcp.json`.
pub(super) fn is_disabled(name: &str, client: &ClientSettings) -> bool {
    let mut disabled = all_files(client).flat_map(|file| &file.disabled_mcpjson_servers);
    disabled.any(|listed| listed == name)
}

/// Returns the setting that forbids the server `name` at `address`, if one does.
pub(super) fn forbidden_by(
    name: &str,
    address: &ServerAddress,
    client: &ClientSettings,
) -> Option<&'static str> {
    if client.has_managed_servers {
        return Some("managed-mcp.json");
    }
    for pattern in all_files(client).flat_map(|file| &file.denied_mcp_servers) {
        if has_name(pattern, name) || address.matches(pattern) == Some(true) {
            return Some("deniedMcpServers");
        }
    }
    if let Some(allowed) = allow_list(client)
        && !is_allowed(name, address, &allowed)
    {
        return Some("allowedMcpServers");
    }
    None
}

fn all_files(client: &ClientSettings) -> impl Iterator<Item = &SettingsFile> {
    client.files.iter().map(|(_, file)| file)
}

/// Returns the entries of all the allow lists that count, or `None` if there is no such list.
fn allow_list(client: &ClientSettings) -> Option<Vec<&ServerPattern>> {
    let mut files: Vec<_> = client.managed().collect();
    if !files.iter().any(|file| file.allow_managed_mcp_servers_only) {
        files = all_files(client).collect();
    }

    let mut entries: Option<Vec<_>> = None;
    for file in files {
        if let Some(list) = &file.allowed_mcp_servers {
            entries.get_or_insert_default().extend(list);
        }
    }
    entries
}

/// Anyone can choose a name, so one counts only while no entry has an address of the server's kind.
fn is_allowed(name: &str, address: &ServerAddress, allowed: &[&ServerPattern]) -> bool {
    let by_address: Vec<_> = allowed
        .iter()
        .filter_map(|entry| address.matches(entry))
        .collect();
    if by_address.is_empty() {
        allowed.iter().any(|entry| has_name(entry, name))
    } else {
        by_address.contains(&true)
    }
}

fn has_name(pattern: &ServerPattern, name: &str) -> bool {
    pattern.server_name.as_deref() == Some(name)
}

/// The origin and the path are matched apart, so that a `*` in the host never stands for part of a
/// path. A pattern with no path takes any.
fn url_matches(pattern: &str, url: &str) -> bool {
    let Ok(url) = Url::parse(url) else {
        return false;
    };
    let host_start = pattern.find("://").map_or(0, |at| at + "://".len());
    let path_start = pattern[host_start..]
        .find('/')
        .map_or(pattern.len(), |at| host_start + at);
    let (origin, path) = pattern.split_at(path_start);

    let path_and_query = &url[Position::BeforePath..Position::AfterQuery];
    let has_path = path.is_empty() || wildcard(path, url.path()) || wildcard(path, path_and_query);
    has_path && origin_matches(&origin.to_lowercase(), &url)
}

/// The scheme's own port may be written or left out.
fn origin_matches(pattern: &str, url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_end_matches('.');
    let without_port = format!("{}://{host}", url.scheme());
    let port = url.port_or_known_default().unwrap_or_default();
    wildcard(pattern, &format!("{without_port}:{port}"))
        || (url.port().is_none() && wildcard(pattern, &without_port))
}
