//! Finding the user's bearer token for a server.
//!
//! Tokens are keyed by address and never by a registry's name, which any repository could claim.

use url::Url;

use crate::sys::settings::Settings;

/// Returns the token to send to `url`: from `[tokens]` in `config.toml`, or else from a variable.
pub(super) fn for_url<'a>(url: &Url, settings: &'a Settings) -> Option<&'a str> {
    // The keys are sorted, so from the end a longer prefix comes before a shorter one.
    for (prefix, token) in settings.config.tokens.iter().rev() {
        if is_below(url, prefix) {
            return Some(token);
        }
    }
    settings.var(&variable(url))
}

fn is_below(url: &Url, prefix: &str) -> bool {
    let Ok(prefix) = Url::parse(prefix) else {
        return false;
    };
    let dir = format!("{}/", prefix.path().trim_end_matches('/'));
    prefix.origin() == url.origin() && url.path().starts_with(&dir)
}

/// Returns the variable that holds the token for `url`, such as `SKILLPM_TOKEN_SKILLS_EXAMPLE_COM`.
///
/// A dash is doubled and plain HTTP shows its port, so that a token reaches neither a look-alike
/// host nor an unencrypted connection to the right one.
pub(super) fn variable(url: &Url) -> String {
    let host = url
        .host_str()
        .unwrap_or_default()
        .replace('_', "___")
        .replace('-', "__")
        .replace(|c: char| !c.is_ascii_alphanumeric(), "_")
        .to_uppercase();
    match url.port() {
        Some(port) => format!("SKILLPM_TOKEN_{host}_{port}"),
        None if url.scheme() == "http" => format!("SKILLPM_TOKEN_{host}_80"),
        None => format!("SKILLPM_TOKEN_{host}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn look_alike_origins_have_different_variables() {
        for (url, expected) in [
            ("https://a.b.example", "SKILLPM_TOKEN_A_B_EXAMPLE"),
            ("https://a-b.example", "SKILLPM_TOKEN_A__B_EXAMPLE"),
            ("https://a_b.example", "SKILLPM_TOKEN_A___B_EXAMPLE"),
            ("http://a.b.example", "SKILLPM_TOKEN_A_B_EXAMPLE_80"),
            ("https://a.b.example:8443", "SKILLPM_TOKEN_A_B_EXAMPLE_8443"),
        ] {
            assert_eq!(variable(&url.parse().unwrap()), expected);
        }
    }

    #[test]
    fn a_prefix_covers_whole_path_segments_of_one_origin() {
        for (url, expected) in [
            ("https://a.example/team/index.json", true),
            ("https://a.example/team-b/index.json", false),
            ("http://a.example/team/index.json", false),
        ] {
            let found = is_below(&url.parse().unwrap(), "https://a.example/team");
            assert_eq!(found, expected, "{url}");
        }
    }
}
