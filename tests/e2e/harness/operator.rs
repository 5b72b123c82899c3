//! The operator's process.

use std::{
    io::{BufRead, BufReader},
    process::{Command, Stdio},
    sync::{Arc, Mutex},
};

use gke_rig::{Port, Process};

use super::{RUNTIME, Scene};

/// Killed when dropped. Its log is printed if the test has failed.
pub struct Operator {
    pub process: Process,
    pub port: Port,
    log: Arc<Mutex<Vec<String>>>,
}

impl Scene {
    /// The binary, with nothing of the developer's environment: it can reach only the emulator.
    pub fn command(&self) -> Command {
        // `E2E_BINARY` puts an installed binary to the test.
        let binary = std::env::var_os("E2E_BINARY").unwrap_or_else(|| env!("CARGO_BIN_EXE_gke-operator").into());
        let mut command = Command::new(binary);
        command
            .env_clear()
            .env("GOOGLE_OAUTH_ACCESS_TOKEN", gke_emulator::TOKEN)
            .env("SSL_CERT_FILE", self.authority.path())
            // As a proxy, the emulator lets nothing out.
            .env("HTTPS_PROXY", self.emulator.url())
            .env("NO_PROXY", "127.0.0.1,localhost")
            .env("KUBECONFIG", &self.plane.operator_kubeconfig);
        for endpoint in ["GKE", "COMPUTE", "IAM", "MONITORING", "RESOURCE_MANAGER"] {
            command.env(format!("GKE_OPERATOR_{endpoint}_ENDPOINT"), self.emulator.url());
        }
        command
    }
}

impl Operator {
    pub fn start(scene: &Scene, configure: impl FnOnce(&mut Command)) -> Self {
        let port = Port::reserve().unwrap();
        let mut command = scene.command();
        command
            .arg("run")
            .env("GKE_OPERATOR_BIND_ADDRESS", port.address().to_string())
            .env("GKE_OPERATOR_DRIFT_INTERVAL", "1s")
            .env("GKE_OPERATOR_GRACE_PERIOD", "2s");
        configure(&mut command);
        command.stderr(Stdio::piped());
        let mut process = gke_rig::spawn(command).unwrap();
        let (stderr, log) = (BufReader::new(process.stderr.take().unwrap()), Arc::new(Mutex::new(Vec::new())));
        let sink = log.clone();
        std::thread::spawn(move || {
            stderr.lines().map_while(Result::ok).for_each(|line| sink.lock().unwrap().push(line));
        });
        Self { process, port, log }
    }

    /// The status and the body; 0 while nothing listens.
    pub fn fetch(&self, path: &str) -> (u16, String) {
        let answer = RUNTIME.block_on(async {
            let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build()?;
            let response = client.get(format!("http://{}{path}", self.port.address())).send().await?;
            reqwest::Result::Ok((response.status().as_u16(), response.text().await?))
        });
        answer.unwrap_or_else(|error| (0, error.to_string()))
    }

    pub fn log(&self) -> Vec<String> {
        self.log.lock().unwrap().clone()
    }
}

impl Drop for Operator {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("the operator's log:\n{}", self.log().join("\n"));
        }
    }
}
