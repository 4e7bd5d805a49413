//! The address of a repository, an archive or a registry, as a user or a manifest writes it.

use url::Url;

/// An address, by its form. The forms are told apart as git tells them apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Address<'a> {
    /// A path on this machine, which may be relative or start with `~`.
    Path(&'a str),
    /// A `file:` URL.
    FileUrl(&'a str),
    /// Any other `scheme://` URL.
    Url(&'a str),
    /// `[user@]host:path`, git's short form for SSH.
    Scp { host: &'a str, path: &'a str },
}

impl<'a> Address<'a> {
    /// Reads an address. This never fails: text with no colon before its first slash is a path.
    pub(crate) fn parse(text: &'a str) -> Self {
        match text.split_once(':') {
            None => Self::Path(text),
            Some((before, _)) if before.contains('/') => Self::Path(text),
            Some(("file", _)) => Self::FileUrl(text),
            Some(_) if text.contains("://") => Self::Url(text),
            Some((user_and_host, path)) => Self::Scp {
                host: user_and_host
                    .split_once('@')
                    .map_or(user_and_host, |(_, host)| host),
                path,
            },
        }
    }

    /// Whether it is on this machine.
    pub(crate) fn is_local(self) -> bool {
        match self {
            Self::Path(_) | Self::FileUrl(_) => true,
            Self::Url(_) | Self::Scp { .. } => false,
        }
    }

    /// Returns the path, if it is written as one and not as a URL.
    pub(crate) fn as_path(self) -> Option<&'a str> {
        match self {
            Self::Path(path) => Some(path),
            Self::FileUrl(_) | Self::Url(_) | Self::Scp { .. } => None,
        }
    }

    /// Whether both name one git repository, over whichever protocol.
    pub(crate) fn is_same_repository(self, other: Self) -> bool {
        self.repository_key() == other.repository_key()
    }

    /// Returns `host/owner/repo` in lower case, with no user, port or `.git`.
    fn repository_key(self) -> String {
        let location = match self {
            Self::Path(path) => path.to_owned(),
            Self::Scp { host, path } => format!("{host}/{path}"),
            Self::FileUrl(text) | Self::Url(text) => match Url::parse(text) {
                Ok(url) => format!("{}{}", url.host_str().unwrap_or_default(), url.path()),
                Err(_) => text.to_owned(),
            },
        };
        location
            .to_lowercase()
            .trim_end_matches('/')
            .trim_end_matches(".git")
            .trim_end_matches('/')
            .to_owned()
    }
}

/// Returns `text` as a URL, if it is an HTTP or HTTPS one.
pub(crate) fn http_url(text: &str) -> Option<Url> {
    let url = Url::parse(text).ok()?;
    if matches!(url.scheme(), "http" | "https") {
        Some(url)
    } else {
        None
    }
}

/// Returns whether `text` is the HTTP URL of a JSON file.
pub(crate) fn is_json_url(text: &str) -> bool {
    http_url(text).is_some_and(|url| url.path().to_lowercase().ends_with(".json"))
}

/// Returns the URL of `owner/repo` on GitHub. It is HTTPS, so a public repository needs no key.
pub(crate) fn github_url(repository: &str) -> String {
    format!("https://github.com/{repository}")
}

/// Returns `url` as typed, less any password. For HTTP the user goes too, as it may be a token.
///
/// This works on the text, so that a malformed URL loses its credentials as well.
pub(crate) fn without_credentials(url: &str) -> String {
    let Some((scheme, rest)) = url.split_once("://") else {
        return url.to_owned();
    };
    let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    let Some((credentials, host)) = authority.rsplit_once('@') else {
        return url.to_owned();
    };

    if scheme
        .to_lowercase()
        .trim_start_matches("git+")
        .starts_with("http")
    {
        return format!("{scheme}://{host}{path}");
    }
    let user = credentials.split(':').next().unwrap_or(credentials);
    format!("{scheme}://{user}@{host}{path}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_is_told_from_the_others() {
        for path in ["kit", "o/r", "../kit", "~/kit", "/srv/a:b", "./a://b"] {
            assert_eq!(Address::parse(path), Address::Path(path));
        }
        for url in ["file:///srv/kit", "file:kit"] {
            assert_eq!(Address::parse(url), Address::FileUrl(url));
        }
        for url in ["https://host/o/r", "ssh://git@host:22/r", "s3://bucket"] {
            assert_eq!(Address::parse(url), Address::Url(url));
        }
        for scp in ["git@host:o/r", "host:o/r"] {
            let (host, path) = ("host", "o/r");
            assert_eq!(Address::parse(scp), Address::Scp { host, path });
        }
    }

    #[test]
    fn credentials_are_dropped_and_the_rest_stays_as_typed() {
        for (typed, shown) in [
            ("https://me:p@ss@Host/a@b.git", "https://Host/a@b.git"),
            ("ssh://git:secret@host/a", "ssh://git@host/a"),
            ("git@host:a/b", "git@host:a/b"),
        ] {
            assert_eq!(without_credentials(typed), shown);
        }
    }

    #[test]
    fn a_repository_is_the_same_over_any_protocol() {
        let plain = Address::parse("https://host.example/acme/kit");
        for same in [
            "https://me@Host.example/Acme/kit.git/",
            "git@host.example:acme/kit.git",
            "ssh://git@host.example:22/acme/kit",
        ] {
            assert!(plain.is_same_repository(Address::parse(same)), "{same}");
        }
        for other in [
            "https://host.example/acme/kit-extras",
            "https://other.example/acme/kit",
        ] {
            assert!(!plain.is_same_repository(Address::parse(other)), "{other}");
        }
    }
}
