//! The root certificates behind a DNS endpoint, for a client that will not use its system's.
//!
//! They come from this system's bundle, so that a new image renews them. The whole bundle would put 200 KB in each ConfigMap.

use std::{path::PathBuf, sync::OnceLock};

use base64::{Engine, prelude::BASE64_STANDARD};

/// Debian's, which the image has; Red Hat's; and that of macOS.
const BUNDLES: [&str; 3] =
    ["/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem"];
/// Parts of the subjects of Google's roots. It bought the second from GlobalSign.
const SUBJECTS: [&str; 2] = ["Google Trust Services", "GlobalSign ECC Root CA - R4"];
const BEGIN: &str = "-----BEGIN CERTIFICATE-----";
const END: &str = "-----END CERTIFICATE-----";

/// As PEM.
pub fn google() -> Result<String, String> {
    static ROOTS: OnceLock<Option<String>> = OnceLock::new();
    let roots = ROOTS.get_or_init(|| {
        let bundles =
            std::env::var_os("SSL_CERT_FILE").map_or(BUNDLES.map(PathBuf::from).into(), |file| vec![file.into()]);
        let contents = bundles.iter().filter_map(|bundle| std::fs::read(bundle).ok());
        contents.map(|bytes| select(&String::from_utf8_lossy(&bytes))).find(|roots| !roots.is_empty())
    });
    roots.clone().ok_or_else(|| {
        "Flux needs the roots of Google Trust Services for a DNS endpoint, and the operator's certificate bundle has \
         none: set SSL_CERT_FILE to one that does"
            .to_owned()
    })
}

fn select(bundle: &str) -> String {
    let is_googles = |body: &&str| {
        let der = BASE64_STANDARD.decode(body.split_whitespace().collect::<String>()).unwrap_or_default();
        SUBJECTS.iter().any(|subject| der.windows(subject.len()).any(|window| window == subject.as_bytes()))
    };
    let bodies = bundle.split(BEGIN).skip(1).filter_map(|rest| Some(rest.split_once(END)?.0));
    bodies.filter(is_googles).flat_map(|body| [BEGIN, body, END, "\n"]).collect()
}
