//! The control plane's certificates, keys and kubeconfigs.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use serde_json::json;

use crate::scratch::Scratch;

pub const CERTIFICATE: &str = "server.crt";
pub const KEY: &str = "server.key";
pub const SIGNING_KEY: &str = "service-accounts.key";
pub const VERIFYING_KEY: &str = "service-accounts.pub";
pub const TOKENS: &str = "tokens.csv";
const AUTHORITY: &str = "ca.crt";

/// Writes the files named above and returns the admin's token.
pub fn generate(scratch: &Scratch) -> Result<String> {
    // rustls refuses a self-signed server certificate, hence the CA.
    let mut authority = CertificateParams::default();
    authority.distinguished_name.push(DnType::CommonName, "gke-rig CA");
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate()?)?;
    let key = KeyPair::generate()?;
    let certificate = CertificateParams::new(["127.0.0.1".into(), "localhost".into()])?.signed_by(&key, &authority)?;
    let signing_key = KeyPair::generate()?;
    let token = format!("{:032x}", fastrand::u128(..));

    fs::write(scratch.path(AUTHORITY), authority.pem())?;
    fs::write(scratch.path(CERTIFICATE), certificate.pem())?;
    fs::write(scratch.path(KEY), key.serialize_pem())?;
    fs::write(scratch.path(SIGNING_KEY), signing_key.serialize_pem())?;
    fs::write(scratch.path(VERIFYING_KEY), signing_key.public_key_pem())?;
    fs::write(scratch.path(TOKENS), format!("{token},admin,admin,system:masters\n"))?;
    Ok(token)
}

/// Writes a new kubeconfig file and returns its path.
pub fn write_kubeconfig(scratch: &Scratch, server: &str, token: &str, namespace: &str) -> Result<PathBuf> {
    let kubeconfig = json!({
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "rig", "cluster": {"server": server, "certificate-authority": scratch.path(AUTHORITY)}}],
        "users": [{"name": "rig", "user": {"token": token}}],
        "contexts": [{"name": "rig", "context": {"cluster": "rig", "user": "rig", "namespace": namespace}}],
        "current-context": "rig",
    });
    let (file, path) = tempfile::NamedTempFile::with_prefix_in("kubeconfig-", scratch.path(""))?.keep()?;
    serde_json::to_writer(file, &kubeconfig)?;
    Ok(path)
}
