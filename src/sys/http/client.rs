//! Setting up an HTTP client, with the proxies that the settings name.

use std::time::Duration;

use reqwest::{Client, ClientBuilder, NoProxy, Proxy};
use url::Url;

use crate::sys::settings::Settings;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// Whether the operating system has proxy settings of its own, besides the variables.
const HAS_SYSTEM_PROXIES: bool = cfg!(any(target_os = "macos", windows));

/// Starts to build a client for requests to the server of `url`.
pub(crate) fn client(url: &Url, settings: &Settings) -> ClientBuilder {
    let mut builder = Client::builder()
        .user_agent(concat!("skillpm/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(CONNECT_TIMEOUT);

    // Given no proxy, reqwest would ask the system, and on Linux that means the
    // process's variables.
    if !HAS_SYSTEM_PROXIES {
        builder = builder.no_proxy();
    }
    for proxy in proxies(settings) {
        builder = builder.proxy(proxy);
    }

    // Loading the system's root certificates is slow, and a local model has no use for them.
    let is_loopback = matches!(url.host_str(), Some("127.0.0.1" | "localhost" | "[::1]"));
    if is_loopback && url.scheme() == "http" {
        builder = builder.tls_certs_only([]);
    }
    builder
}

/// Returns the proxies that the usual variables name. A value that is not a URL is ignored.
fn proxies(settings: &Settings) -> Vec<Proxy> {
    // In a CGI script, whoever sends the request can set `HTTP_PROXY` with a `Proxy` header.
    if settings.var("REQUEST_METHOD").is_some() {
        return Vec::new();
    }

    // The first proxy that covers a request takes it.
    let named = [
        in_either_case(settings, "HTTP_PROXY").map(Proxy::http),
        in_either_case(settings, "HTTPS_PROXY").map(Proxy::https),
        in_either_case(settings, "ALL_PROXY").map(Proxy::all),
    ];
    let exceptions = in_either_case(settings, "NO_PROXY").and_then(NoProxy::from_string);

    let mut proxies = Vec::new();
    for proxy in named {
        if let Some(Ok(proxy)) = proxy {
            proxies.push(proxy.no_proxy(exceptions.clone()));
        }
    }
    proxies
}

fn in_either_case<'a>(settings: &'a Settings, upper_case: &str) -> Option<&'a str> {
    settings
        .var(upper_case)
        .or_else(|| settings.var(&upper_case.to_lowercase()))
}

/// Returns whether the value of a `Content-Encoding` header says gzip.
pub(crate) fn is_gzip(encoding: &str) -> bool {
    let encoding = encoding.trim();
    encoding.eq_ignore_ascii_case("gzip") || encoding.eq_ignore_ascii_case("x-gzip")
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};
    use std::net::TcpListener;

    use super::*;

    /// Starts a server that answers every request with `name`, and returns its `HOST:PORT`.
    fn serve(name: &'static str) -> String {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap().to_string();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let mut head = BufReader::new(&stream).lines().map(Result::unwrap);
                head.find(String::is_empty);
                write!(stream, "HTTP/1.0 200 OK\r\n\r\n{name}").unwrap();
            }
        });
        address
    }

    #[tokio::test]
    async fn a_request_goes_through_the_proxy_that_the_settings_name() {
        let url = Url::parse(&format!("http://{}", serve("origin"))).unwrap();
        let first = &*format!("http://{}", serve("first"));
        let second = &*serve("second");
        let home = tempfile::tempdir().unwrap();

        for (variables, expected) in [
            (vec![], "origin"),
            (vec![("http_proxy", first)], "first"),
            (vec![("ALL_PROXY", second)], "second"),
            (vec![("HTTPS_PROXY", first)], "origin"),
            (vec![("HTTP_PROXY", first), ("http_proxy", second)], "first"),
            (vec![("http_proxy", first), ("ALL_PROXY", second)], "first"),
            (
                vec![("http_proxy", first), ("no_proxy", "127.0.0.0/8")],
                "origin",
            ),
            (
                vec![("HTTP_PROXY", first), ("REQUEST_METHOD", "GET")],
                "origin",
            ),
            (vec![("HTTP_PROXY", "not a url")], "origin"),
        ] {
            let settings = Settings::new(home.path(), variables.clone()).unwrap();
            let client = client(&url, &settings).build().unwrap();
            let response = client.get(url.clone()).send().await.unwrap();
            assert_eq!(response.text().await.unwrap(), expected, "{variables:?}");
        }
    }
}
