//! Running in production: the install, leadership, monitoring, logins, connections and GitOps tools.

mod argocd;
mod chart;
mod connection;
mod gitops;
mod guards;
mod install;
mod leadership;
mod logins;
mod monitoring;
mod proxy;
mod real_argocd;
mod setup;
mod tenants;

use std::{
    fs,
    path::{Path, PathBuf},
    process::ExitStatus,
};

use gke_rig::{ControlPlane, Output, Program};
use kube::config::Kubeconfig;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::harness::{CLUSTER, Operator, POOL, Scene, eventually, pool};

const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");
const CHART: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/deploy/helm/gke-operator");

fn shipped(path: &str) -> String {
    fs::read_to_string(Path::new(REPOSITORY).join(path)).unwrap()
}

fn objects(manifests: &str) -> Vec<Value> {
    serde_saphyr::from_multiple(manifests).unwrap()
}

/// The certificate that signed the API server's, as PEM.
fn authority_of(plane: &ControlPlane) -> String {
    let mut kubeconfig = Kubeconfig::read_from(plane.kubeconfig()).unwrap();
    fs::read_to_string(kubeconfig.clusters.remove(0).cluster.unwrap().certificate_authority.unwrap()).unwrap()
}

/// A temporary folder.
struct Files(TempDir);

impl Files {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn root(&self) -> &str {
        self.0.path().to_str().unwrap()
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }
}

impl Scene {
    /// Standard output of a program that must succeed.
    #[track_caller]
    fn run_program(&self, program: Program, args: &[&str], stdin: &str) -> String {
        self.plane.rig.run(program, args, stdin).unwrap().success().unwrap()
    }

    /// Renders the chart as the release `gke-operator`, without its CRDs.
    fn try_chart(&self, values: &Value) -> Output {
        let args =
            ["template", "gke-operator", CHART, "--namespace=gke-operator", "--set=crds.install=false", "--values=-"];
        self.plane.rig.run(Program::Helm, &args, &values.to_string()).unwrap()
    }

    #[track_caller]
    fn chart(&self, values: &Value) -> String {
        self.try_chart(values).success().unwrap()
    }

    /// Builds a user's overlay, which has a link `deploy` beside it.
    fn build_overlay(&self, kustomization: &Value) -> String {
        let files = Files::new();
        files.write("kustomization.yaml", kustomization.to_string());
        std::os::unix::fs::symlink(format!("{REPOSITORY}/deploy"), files.0.path().join("deploy")).unwrap();
        self.run_program(Program::Kubectl, &["kustomize", files.root()], "")
    }

    fn apply_overlay(&self, kustomization: &Value) {
        self.apply_manifests(&self.build_overlay(kustomization));
    }

    fn apply_manifests(&self, manifests: &str) {
        self.run_program(Program::Kubectl, &["apply", "--filename=-"], manifests);
    }

    /// Applies the chart's guards for this namespace alone, and waits until the API server enforces that of deletion.
    fn guard(&self, guards: &Value) {
        let rendered = objects(&self.chart(&json!({"watchNamespace": self.namespace, "guards": guards})));
        let is_guard = |it: &&Value| {
            it["kind"].as_str().is_some_and(|kind| kind.starts_with("Validating") || kind == "ClusterRole")
        };
        let items: Vec<_> = rendered.iter().filter(is_guard).collect();
        self.apply_manifests(&json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string());
        self.wait_for_deletion_guard();
    }

    fn wait_for_deletion_guard(&self) {
        self.apply(&[pool("none", "probe", json!({"deletionPolicy": "Delete"}))]);
        let args = ["delete", POOL, "probe", "--dry-run=server", "--namespace", &self.namespace];
        eventually(|| self.plane.rig.kubectl(&args, "").unwrap(), |it| it.stderr.contains("confirm-deletion"));
        self.edit(POOL, "probe", json!({"deletionPolicy": "Orphan"}));
        self.delete(POOL, "probe");
    }

    /// Installs `deploy/namespaced` here, and starts an operator that has only its Roles.
    fn operator_with_roles(&self, components: &[&str]) -> Operator {
        let namespace = &self.namespace;
        self.apply_overlay(
            &json!({"namespace": namespace, "resources": ["deploy/namespaced"], "components": components}),
        );
        let kubeconfig = self.plane.rig.service_account_kubeconfig(namespace, "gke-operator", None).unwrap();
        Operator::start(self, |command| {
            command.arg("--leader-elect").env("GKE_OPERATOR_NAMESPACE", namespace).env("KUBECONFIG", kubeconfig);
        })
    }

    /// Waits until the plan of cluster `c` ends with the deletion of this pool.
    #[track_caller]
    fn plans_to_delete(&self, pool: &str) {
        let last_step =
            || self.status(CLUSTER, "c")["plan"]["steps"].as_array().and_then(|steps| steps.last().cloned());
        eventually(
            || last_step().unwrap_or_default(),
            |step| step["action"] == "DeletePool" && step["target"] == format!("nodePool/{pool}"),
        );
    }

    /// Who sent each write to GKE, and where, such as `old PUT clusters/c`.
    fn writers(&self) -> Vec<String> {
        let describe = |call: gke_emulator::Call| {
            let verb = format!("{:?}", call.method);
            let path = call.path.splitn(5, '/').last().unwrap();
            format!("{} {} {path}", call.principal.as_deref().unwrap_or("nobody"), verb.to_uppercase())
        };
        self.gke().writes().into_iter().map(describe).collect()
    }

    /// What `run` says as it refuses to start.
    #[track_caller]
    fn refusal_to_run(&self, flags: &[&str]) -> String {
        let mut operator = Operator::start(self, |command| {
            command.env("GKE_OPERATOR_NAMESPACE", &self.namespace).args(flags);
        });
        assert_eq!(operator.wait_for_exit().code(), Some(1));
        eventually(|| operator.log(), |log| !log.is_empty()).swap_remove(0)
    }
}

impl Operator {
    #[track_caller]
    fn wait_for_probe(&self, path: &str, status: u16) {
        eventually(|| self.fetch(path), |answer| answer.0 == status);
    }

    #[track_caller]
    fn wait_for_exit(&mut self) -> ExitStatus {
        eventually(|| self.process.try_wait().unwrap(), Option::is_some).unwrap()
    }
}
