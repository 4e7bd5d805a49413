//! Which MCP servers Claude Code's settings let a run start.

use url::Url;

use crate::base::text::wildcard;
use crate::project::client::{ClientSettings, ServerPattern};

/// What a server runs or calls, with its variables put in.
pub(super) enum Address {
    /// The program and its arguments.
    Command(Vec<String>),
    Url(String),
}

/// Whether the user or the project has turned off the server `name` of `.mcp.json`.
pub(super) fn is_disabled(name: &str, client: &ClientSettings) -> bool {
    client.files.iter().any(|(_, file)| {
        file.disabled_mcpjson_servers
            .iter()
            .any(|listed| listed == name)
    })
}

/// The setting that forbids a server, if one does. A package's server is named `plugin:PACKAGE:NAME`.
pub(super) fn forbidden_by(
    name: &str,
    address: &Address,
    client: &ClientSettings,
) -> Option<&'static str> {
    if client.has_managed_servers {
        return Some("managed-mcp.json");
    }
    let files: Vec<_> = client.files.iter().map(|(_, file)| file).collect();
    let has_name = |pattern: &ServerPattern| pattern.server_name.as_deref() == Some(name);
    let mut denied = files.iter().flat_map(|file| &file.denied_mcp_servers);
    if denied.any(|pattern| has_name(pattern) || address.matches(pattern) == Some(true)) {
        return Some("deniedMcpServers");
    }

    let is_managed_only = client
        .managed()
        .any(|file| file.allow_managed_mcp_servers_only);
    let files = if is_managed_only {
        client.managed().collect()
    } else {
        files
    };
    let lists: Vec<_> = files
        .iter()
        .filter_map(|file| file.allowed_mcp_servers.as_ref())
        .collect();
    if lists.is_empty() {
        return None;
    }
    // Anyone can choose a name, so it counts only while no entry names an address of the server's kind.
    let mut allowed = lists.into_iter().flatten();
    let by_address: Vec<_> = allowed
        .clone()
        .filter_map(|pattern| address.matches(pattern))
        .collect();
    let is_allowed = if by_address.is_empty() {
        allowed.any(has_name)
    } else {
        by_address.contains(&true)
    };
    if is_allowed {
        None
    } else {
        Some("allowedMcpServers")
    }
}

impl Address {
    /// Whether `pattern` names it. `None` if the pattern is not about this kind of address.
    fn matches(&self, pattern: &ServerPattern) -> Option<bool> {
        match self {
            Self::Command(words) => Some(pattern.server_command.as_ref()? == words),
            Self::Url(url) => Some(url_matches(pattern.server_url.as_ref()?, url)),
        }
    }
}

/// The origin and the path are matched apart, so that a `*` in the host never stands for part of a path.
/// A pattern with no path takes any.
fn url_matches(pattern: &str, url: &str) -> bool {
    let Ok(url) = Url::parse(url) else {
        return false;
    };
    let host_start = pattern.find("://").map_or(0, |at| at + "://".len());
    let path_start = pattern[host_start..]
        .find('/')
        .map_or(pattern.len(), |at| host_start + at);
    let (wanted_origin, wanted_path) = pattern.split_at(path_start);

    let host = format!(
        "{}://{}",
        url.scheme(),
        url.host_str().unwrap_or_default().trim_end_matches('.')
    );
    let mut origins = vec![format!(
        "{host}:{}",
        url.port_or_known_default().unwrap_or_default()
    )];
    if url.port().is_none() {
        origins.push(host);
    }
    let paths = [
        url.path(),
        &url[url::Position::BeforePath..url::Position::AfterQuery],
    ];
    origins
        .iter()
        .any(|origin| wildcard(&wanted_origin.to_lowercase(), origin))
        && (wanted_path.is_empty() || paths.iter().any(|path| wildcard(wanted_path, path)))
}
