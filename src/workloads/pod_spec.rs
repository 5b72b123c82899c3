//! From a pod's spec as the API server has it to what pre-flight judges of it.

use std::collections::BTreeMap;

use serde::{Deserialize, de::IgnoredAny};

use super::objects::Annotations;
use crate::model::workloads::{LabelNeed, PodSpec};

/// The driver that Kubernetes hands a `gcePersistentDisk` to.
pub const PERSISTENT_DISK: &str = "pd.csi.storage.gke.io";

/// Each term repeats the whole node selector, so one pod could otherwise take gigabytes.
const MAX_NODE_TERMS: usize = 50;

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Spec {
    pub node_name: String,
    pub restart_policy: String,
    pub scheduling_gates: Vec<IgnoredAny>,
    node_selector: BTreeMap<String, String>,
    affinity: Affinity,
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
struct NodeSelector {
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
    read_only: bool,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Probe {
    exec: Option<IgnoredAny>,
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
        200 + needs.chain(single).chain(&self.claims).chain(&self.drivers).map(|text| 64 + text.len()).sum::<usize>()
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

    pub fn summarise(&self, annotations: &Annotations) -> PodSpec {
        let volumes = || self.volumes.iter();
        let is_scratch = |volume: &Volume| {
            annotations.safe_to_evict == "true"
                || annotations.scratch_volumes.split(',').any(|name| name.trim() == volume.name)
        };
        let host_paths = volumes().filter_map(|volume| Some(&volume.host_path.as_ref()?.path));
        let driver = |volume: &Volume| {
            let in_tree = volume.gce_persistent_disk.map(|_| PERSISTENT_DISK.to_owned());
            volume.csi.as_ref().map(|csi| csi.driver.clone()).or(in_tree)
        };
        let mut probes = self
            .all_containers()
            .flat_map(|container| [&container.liveness_probe, &container.readiness_probe, &container.startup_probe]);
        PodSpec {
            git_repo_volume: volumes().find(|volume| volume.git_repo.is_some()).map(|volume| volume.name.clone()),
            local_volume: volumes().filter(|volume| !is_scratch(volume)).find_map(|volume| self.as_local(volume)),
            runtime_socket: host_paths.filter(|path| is_runtimes(path)).min().cloned(),
            has_exec_probe: probes.any(|probe| probe.exec.is_some()),
            node_terms: self.node_terms(),
            claims: volumes()
                .filter_map(|volume| Some(volume.persistent_volume_claim.as_ref()?.claim_name.clone()))
                .collect(),
            drivers: volumes().filter_map(driver).collect(),
        }
    }

    fn all_containers(&self) -> impl Iterator<Item = &Container> {
        self.init_containers.iter().chain(&self.containers)
    }

    fn as_local(&self, volume: &Volume) -> Option<String> {
        let mut mounts = self.all_containers().flat_map(|container| &container.volume_mounts);
        match (&volume.empty_dir, &volume.host_path) {
            (Some(dir), _) if dir.medium.is_empty() => Some(format!("the emptyDir {}", volume.name)),
            (_, Some(host))
                if !is_runtimes(&host.path) && mounts.any(|mount| mount.name == volume.name && !mount.read_only) =>
            {
                Some(format!("the hostPath {}", host.path))
            }
            _ => None,
        }
    }

    fn node_terms(&self) -> Vec<Vec<LabelNeed>> {
        let selected = || {
            self.node_selector.iter().map(|(key, value)| LabelNeed { key: key.clone(), values: vec![value.clone()] })
        };
        let need = |Expression { key, operator, values }: &Expression| match &**operator {
            // A missing label meets these.
            "NotIn" | "DoesNotExist" => None,
            "In" => Some(LabelNeed { key: key.clone(), values: values.clone() }),
            _ => Some(LabelNeed { key: key.clone(), values: Vec::new() }),
        };
        let terms = &self.affinity.node_affinity.required.node_selector_terms;
        match &terms[..terms.len().min(MAX_NODE_TERMS)] {
            [] if self.node_selector.is_empty() => Vec::new(),
            [] => vec![selected().collect()],
            terms => terms
                .iter()
                .map(|term| selected().chain(term.match_expressions.iter().filter_map(need)).collect())
                .collect(),
        }
    }
}

/// The socket, or the folder that holds it.
fn is_runtimes(path: &str) -> bool {
    let path = path.trim_end_matches('/');
    ["/containerd.sock", "/docker.sock", "/dockershim.sock", "/run/containerd"].iter().any(|end| path.ends_with(end))
}
