//! From a pod's spec as the API server has it to what pre-flight judges of it.

use std::collections::BTreeMap;

use serde::{Deserialize, de::IgnoredAny};

use super::{conventions, objects::Metadata};
use crate::model::{
    placement::{LabelNeed, NodeTerms, Toleration},
    workloads::{PodSpec, Role},
};

/// The driver that Kubernetes hands a `gcePersistentDisk` to.
pub const PERSISTENT_DISK: &str = "pd.csi.storage.gke.io";

/// Each term repeats the whole node selector, so one pod could otherwise take gigabytes.
const MAX_NODE_TERMS: usize = 50;

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Spec {
    pub node_name: String,
    restart_policy: String,
    pub scheduling_gates: Vec<IgnoredAny>,
    node_selector: BTreeMap<String, String>,
    affinity: Affinity,
    tolerations: Vec<Toleration>,
    volumes: Vec<Volume>,
    init_containers: Vec<Container>,
    containers: Vec<Container>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Affinity {
    node_affinity: NodeAffinity,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct NodeAffinity {
    #[serde(rename = "requiredDuringSchedulingIgnoredDuringExecution")]
    required: NodeSelector,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct NodeSelector {
    node_selector_terms: Vec<Term>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Term {
    match_expressions: Vec<Expression>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Expression {
    key: String,
    operator: String,
    values: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Volume {
    name: String,
    git_repo: Option<IgnoredAny>,
    gce_persistent_disk: Option<IgnoredAny>,
    empty_dir: Option<Source>,
    host_path: Option<Source>,
    persistent_volume_claim: Option<Source>,
    csi: Option<Source>,
}

/// The one field that is read of each kind of volume.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Source {
    medium: String,
    path: String,
    claim_name: String,
    pub driver: String,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Container {
    name: String,
    image: String,
    volume_mounts: Vec<Mount>,
    liveness_probe: Probe,
    readiness_probe: Probe,
    startup_probe: Probe,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Mount {
    name: String,
    #[serde(rename = "mountPath")]
    path: String,
    read_only: bool,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Probe {
    exec: Option<IgnoredAny>,
    timeout_seconds: i32,
    // The API server fills in the last two, so all are zero only if there is no such probe.
    initial_delay_seconds: i32,
    period_seconds: i32,
    failure_threshold: i32,
}

impl PodSpec {
    /// About what it takes on the heap.
    pub(super) fn bytes(&self) -> usize {
        let needs = self.node_terms.iter().flatten().flat_map(|need| need.values.iter().chain([&need.key]));
        let single = [&self.git_repo_volume, &self.local_volume, &self.runtime_socket].into_iter().flatten();
        let tolerations = self.tolerations.iter().flat_map(|toleration| [&toleration.key, &toleration.value]);
        250 + needs
            .chain(tolerations)
            .chain(single)
            .chain(&self.claims)
            .chain(&self.drivers)
            .map(|text| 64 + text.len())
            .sum::<usize>()
    }
}

impl Spec {
    pub fn images(&self) -> impl Iterator<Item = &str> {
        self.containers.iter().map(|container| &*container.image)
    }

    /// For how many seconds each container's startup probe lets it take to start.
    pub fn startup_allowances(&self) -> BTreeMap<&str, i64> {
        let allowance = |probe: &Probe| {
            i64::from(probe.initial_delay_seconds)
                + i64::from(probe.period_seconds) * i64::from(probe.failure_threshold)
        };
        let all = self.all_containers().map(|container| (&*container.name, allowance(&container.startup_probe)));
        all.filter(|(_, seconds)| *seconds > 0).collect()
    }

    pub fn runs_once(&self) -> bool {
        matches!(&*self.restart_policy, "Never" | "OnFailure")
    }

    pub fn summarise(&self, metadata: &Metadata, seconds_to_start: Option<i64>) -> PodSpec {
        let (annotations, volumes) = (&metadata.annotations, || self.volumes.iter());
        let is_safe_to_evict = annotations.safe_to_evict.parse().ok();
        let is_scratch = |volume: &Volume| {
            is_safe_to_evict == Some(true)
                || annotations.scratch_volumes.split(',').any(|name| name.trim() == volume.name)
        };
        let role = conventions::role(&metadata.name, &metadata.labels, self.runs_once());
        // A pod with a claim has a better place for its data.
        let is_stateful = role != Role::Controller
            && metadata.controller().is_some_and(|owner| owner.kind == "StatefulSet")
            && volumes().all(|volume| volume.persistent_volume_claim.is_none());
        let first_probe = |container: &Container| {
            container.startup_probe.initial_delay_seconds.max(container.readiness_probe.initial_delay_seconds)
        };
        let least_start = self.containers.iter().map(first_probe).max().map(i64::from);
        let host_paths = volumes().filter_map(|volume| Some(&volume.host_path.as_ref()?.path));
        let driver = |volume: &Volume| {
            let in_tree = volume.gce_persistent_disk.map(|_| PERSISTENT_DISK.to_owned());
            volume.csi.as_ref().map(|csi| csi.driver.clone()).or(in_tree)
        };
        let mut probes = self
            .all_containers()
            .flat_map(|container| [&container.liveness_probe, &container.readiness_probe, &container.startup_probe]);
        PodSpec {
            role,
            is_safe_to_evict,
            minutes_to_start: seconds_to_start.max(least_start).unwrap_or(0) / 60,
            tolerations: self.tolerations.clone(),
            git_repo_volume: volumes().find(|volume| volume.git_repo.is_some()).map(|volume| volume.name.clone()),
            local_volume: volumes()
                .filter(|volume| !is_scratch(volume))
                .find_map(|volume| self.as_local_data(volume, is_stateful)),
            runtime_socket: host_paths.filter(|path| is_runtimes(path)).min().cloned(),
            has_short_exec_probe: probes.any(|probe| probe.exec.is_some() && probe.timeout_seconds <= 1),
            node_terms: self.affinity.node_affinity.required.terms(&self.node_selector),
            claims: volumes()
                .filter_map(|volume| Some(volume.persistent_volume_claim.as_ref()?.claim_name.clone()))
                .collect(),
            drivers: volumes().filter_map(driver).collect(),
        }
    }

    fn all_containers(&self) -> impl Iterator<Item = &Container> {
        self.init_containers.iter().chain(&self.containers)
    }

    fn as_local_data(&self, volume: &Volume, is_stateful: bool) -> Option<String> {
        let what = match (&volume.empty_dir, &volume.host_path) {
            (Some(dir), _) if dir.medium.is_empty() => "emptyDir",
            (_, Some(host)) if !is_runtimes(&host.path) => "hostPath",
            _ => return None,
        };
        let is_own = |container: &&Container| !conventions::is_sidecar(&container.name);
        let mut mounts = self.containers.iter().filter(is_own).flat_map(|container| &container.volume_mounts);
        let is_data = |mount: &Mount| {
            mount.name == volume.name
                && !mount.read_only
                && conventions::holds_data(&volume.name, &mount.path, is_stateful)
        };
        mounts.any(is_data).then(|| format!("the {what} {}", volume.name))
    }
}

impl NodeSelector {
    /// Each term also needs these labels.
    pub fn terms(&self, labels: &BTreeMap<String, String>) -> NodeTerms {
        let exact = |(key, value): (&String, &String)| LabelNeed {
            key: key.clone(),
            values: vec![value.clone()],
            is_negated: false,
        };
        let need = |Expression { key, operator, values }: &Expression| LabelNeed {
            key: key.clone(),
            // `Gt` and `Lt` are taken to be met by any value.
            values: if operator.ends_with("In") { values.clone() } else { Vec::new() },
            is_negated: matches!(&**operator, "NotIn" | "DoesNotExist"),
        };
        let of_term = |term: &Term| labels.iter().map(exact).chain(term.match_expressions.iter().map(need)).collect();
        match &self.node_selector_terms[..] {
            [] if labels.is_empty() => Vec::new(),
            [] => vec![of_term(&Term::default())],
            terms => terms.iter().take(MAX_NODE_TERMS).map(of_term).collect(),
        }
    }
}

/// The socket, or the folder that holds it.
fn is_runtimes(path: &str) -> bool {
    let path = path.trim_end_matches('/');
    ["/containerd.sock", "/docker.sock", "/dockershim.sock", "/run/containerd"].iter().any(|end| path.ends_with(end))
}
