//! HTTPS on loopback, since the client fetches no page over plain HTTP.

use std::io::Write;
use std::sync::Arc;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use crate::support::http::{self, Incoming, Response};
use crate::support::*;

/// The certificate that both programs are told to trust.
pub const CERTIFICATE: &str = "~/site.pem";

const NEW_CERTIFICATE: &str = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes \
    -subj /CN=site -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE \
    -keyout site.key -out site.pem";

/// Makes a certificate in `world`, and serves with it until the process ends. Returns the base URL.
pub fn serve(world: &World, handler: impl Fn(Incoming) -> Response + Send + 'static) -> String {
    let home = world.at("~/");
    home.run_program("openssl", NEW_CERTIFICATE).exits(0);
    let certificate = CertificateDer::from_pem_file(world.path(CERTIFICATE)).unwrap();
    let key = PrivateKeyDer::from_pem_file(world.path("~/site.key")).unwrap();
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let config = ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![certificate], key);
    let config = Arc::new(config.unwrap());

    let listener = http::listen();
    let url = format!("https://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for socket in listener.incoming().flatten() {
            let connection = ServerConnection::new(config.clone()).unwrap();
            let mut stream = StreamOwned::new(connection, socket);
            http::answer(&mut stream, &handler);
            stream.conn.send_close_notify();
            drop(stream.flush());
        }
    });
    url
}
