//! Argo CD's own processes, on a control plane of their own.

use std::{
    fs::{self, File},
    net::TcpStream,
    path::PathBuf,
    process::{Command, Stdio},
    sync::{Arc, LazyLock},
};

use gke_rig::{Output, Process};
use serde_json::{Value, json};

use crate::{
    harness::{Plane, eventually},
    production::REPOSITORY,
};

const REDIS: &str = "127.0.0.1:6379";
const REPO_SERVER: &str = "127.0.0.1:8081";
const SERVER: &str = "127.0.0.1:8080";

pub static ARGO: LazyLock<Argo> = LazyLock::new(Argo::start);

pub struct Argo {
    processes: Vec<Process>,
    pub plane: Arc<Plane>,
    /// Kept after the run, for the logs.
    home: PathBuf,
}

impl Argo {
    fn start() -> Self {
        // The controller's metrics cannot be kept to loopback, so there must be no other network.
        let routes = fs::read_to_string("/proc/net/route").unwrap();
        assert!(routes.lines().count() <= 1, "run these with tools/check-argocd");
        let home = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("argocd");
        drop(fs::remove_dir_all(&home));
        fs::create_dir_all(home.join("plugins")).unwrap();
        let mut argo = Self { processes: Vec::new(), plane: Plane::start(), home };
        argo.install();
        argo.plane.rig.start_controller_manager().unwrap();

        let (redis, repo_server) = (format!("--redis={REDIS}"), format!("--repo-server={REPO_SERVER}"));
        let common = [&*redis, &*repo_server, "--namespace=argocd"];
        argo.spawn("redis-server", &["--bind", "127.0.0.1", "--save", ""], Some(REDIS));
        argo.spawn("argocd-repo-server", &[&redis, "--address=127.0.0.1"], Some(REPO_SERVER));
        // This one makes the default project and the settings' Secret, which the controllers need.
        let server = ["--insecure", "--disable-auth", "--address=127.0.0.1"];
        argo.spawn("argocd-server", &[&common[..], &server].concat(), Some(SERVER));
        let prompt =
            ["--self-heal-timeout-seconds=1", "--self-heal-backoff-timeout-seconds=0", "--persist-resource-health"];
        argo.spawn("argocd-application-controller", &[&common[..], &prompt].concat(), None);
        let repo_server = format!("--argocd-repo-server={REPO_SERVER}");
        let ports = ["--metrics-addr=127.0.0.1:8090", "--probe-addr=127.0.0.1:8091", "--webhook-addr=127.0.0.1:8092"];
        argo.spawn(
            "argocd-applicationset-controller",
            &[&[&*repo_server, "--namespace=argocd"][..], &ports].concat(),
            None,
        );
        argo
    }

    fn install(&self) {
        let kubectl = |args: &[&str], stdin: &str| self.plane.rig.kubectl(args, stdin).unwrap().success().unwrap();
        self.plane.create_namespace("argocd");
        let metadata =
            |name| json!({"name": name, "namespace": "argocd", "labels": {"app.kubernetes.io/part-of": "argocd"}});
        let settings = [("ConfigMap", "argocd-cm"), ("ConfigMap", "argocd-rbac-cm"), ("Secret", "argocd-secret")];
        let settings =
            settings.map(|(kind, name)| json!({"apiVersion": "v1", "kind": kind, "metadata": metadata(name)}));
        for object in ["Application", "ApplicationSet", "AppProject"].map(definition).iter().chain(&settings) {
            kubectl(&["create", "--filename=-"], &object.to_string());
        }
        kubectl(&["wait", "--for=condition=Established", "--timeout=120s", "crd", "--all"], "");
        // The manual's command.
        let patch = format!("{REPOSITORY}/deploy/argocd/argocd-cm.yaml");
        kubectl(&["-n", "argocd", "patch", "configmap", "argocd-cm", "--type", "merge", "--patch-file", &patch], "");
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .current_dir(&self.home)
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("KUBECONFIG", self.plane.rig.kubeconfig())
            .env("ARGOCD_FAKE_IN_CLUSTER", "true")
            .env("ARGOCD_GPG_ENABLED", "false")
            .env("HOSTNAME", "argocd-application-controller-0")
            .env("ARGOCD_ASK_PASS_SOCK", "ask-pass.sock")
            .env("ARGOCD_PLUGINSOCKFILEPATH", self.home.join("plugins"))
            // Without this, argocd-k8s-auth would look for a metadata server.
            .env("GOOGLE_APPLICATION_CREDENTIALS", self.google_login());
        for name in ["HOME", "TMPDIR", "ARGOCD_TLS_DATA_PATH", "ARGOCD_SSH_DATA_PATH"] {
            command.env(name, &self.home);
        }
        command
    }

    fn spawn(&mut self, program: &str, args: &[&str], listens_on: Option<&str>) {
        let path = self.home.join(format!("{program}.log"));
        let (mut command, log) = (self.command(program), File::create(&path).unwrap());
        command.args(args).stdin(Stdio::null()).stdout(log.try_clone().unwrap()).stderr(log);
        let mut process = gke_rig::spawn(command).unwrap();
        let listens = || {
            assert_eq!(process.try_wait().unwrap(), None, "see {}", path.display());
            listens_on.is_none_or(|address| TcpStream::connect(address).is_ok())
        };
        eventually(listens, |listens| *listens);
        self.processes.push(process);
    }

    /// The file that Argo CD signs in to Google with. It exists only once a test has written it.
    pub fn google_login(&self) -> PathBuf {
        self.home.join("google-login.json")
    }

    pub fn cli(&self, args: &[&str]) -> Output {
        let mut command = self.command("argocd");
        command.args(["--server", SERVER, "--plaintext"]).args(args);
        gke_rig::run(command, "").unwrap()
    }
}

/// Argo CD's package has no CRDs. These take any content.
fn definition(kind: &str) -> Value {
    let plural = format!("{}s", kind.to_lowercase());
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let subresources = if kind == "ApplicationSet" { json!({"status": {}}) } else { json!({}) };
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.argoproj.io")},
        "spec": {
            "group": "argoproj.io",
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1alpha1", "served": true, "storage": true, "schema": schema, "subresources": subresources}],
        },
    })
}
