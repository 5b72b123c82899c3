//! Proxies. Every client reads `HTTPS_PROXY` and `NO_PROXY`, and none may repeat a proxy's password.

/// The proxy variables that need rewriting, so that kube reads them as curl, kubectl and our other clients do.
/// By itself it refuses a proxy with no scheme and an empty entry, and lets no domain cover its subdomains.
pub fn normalised_variables() -> Vec<(&'static str, String)> {
    let rewrite = |name, normalise: fn(&str) -> String| Some((name, normalise(&std::env::var(name).ok()?)));
    let proxies = ["HTTPS_PROXY", "https_proxy"].map(|name| rewrite(name, with_scheme));
    let exceptions = ["NO_PROXY", "no_proxy"].map(|name| rewrite(name, with_subdomains));
    proxies.into_iter().chain(exceptions).flatten().collect()
}

fn with_scheme(proxy: &str) -> String {
    let proxy = proxy.trim();
    if proxy.is_empty() || proxy.contains("://") { proxy.to_owned() } else { format!("http://{proxy}") }
}

fn with_subdomains(exceptions: &str) -> String {
    let mut entries = Vec::new();
    for entry in exceptions.split([',', ' ']).filter(|entry| !entry.is_empty()) {
        if entry == "*" {
            return entry.to_owned();
        }
        let entry = entry.trim_start_matches('*');
        entries.push(entry.to_owned());
        if entry.starts_with(char::is_alphanumeric) && entry.contains(char::is_alphabetic) && !entry.contains(':') {
            entries.push(format!(".{entry}"));
        }
    }
    entries.join(",")
}

/// kube's own error for a proxy that it cannot use quotes the whole URL.
pub fn kubernetes_client(config: kube::Config) -> anyhow::Result<kube::Client> {
    kube::Client::try_from(config).map_err(|error| match error {
        kube::Error::ProxyProtocolUnsupported { .. } | kube::Error::ProxyProtocolDisabled { .. } => {
            anyhow::anyhow!("the proxy's URL must begin with http://, https:// or socks5://")
        }
        other => other.into(),
    })
}
