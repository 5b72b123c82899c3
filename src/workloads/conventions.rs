//! What people's names for things say about them. Nothing in the API tells a database's volume from a cache, or a
//! controller from a shop, but nearly every manifest does, in the same few words.

use std::collections::BTreeMap;

use crate::model::workloads::Role;

const CONTROLLER: &[&str] = &[
    "controller",
    "operator",
    "exporter",
    "metrics",
    "apiserver",
    "autoscaler",
    "admission",
    "injector",
    "provisioner",
];
const LEADER: &[&str] = &["head", "master", "leader", "driver", "coordinator", "jobmanager"];
const SIDECAR: &[&str] = &["sidecar", "proxy", "exporter", "reloader", "agent"];
const MONITORING: &[&str] =
    &["metrics", "prom", "monitoring", "telemetry", "health", "healthz", "probe", "profiling", "pprof"];
#[rustfmt::skip]
const DATA: &[&str] = &[
    "data", "datadir", "pgdata", "db", "database", "storage", "store", "state", "wal", "journal", "uploads", "media",
    "persistent", "persistence", "backup", "backups",
];
#[rustfmt::skip]
const SCRATCH: &[&str] = &[
    "tmp", "temp", "scratch", "cache", "caches", "log", "logs", "run", "socket", "sockets", "sock", "shm", "dshm",
    "cert", "certs", "tls", "secrets", "keys", "etc", "conf", "config", "configs", "plugin", "plugins", "bin", "scripts",
    "work", "working", "workdir", "empty", "dev", "sys", "proc", "modules",
];

fn has_word(text: &str, words: &[&str]) -> bool {
    let mut own = text.split(|c: char| !c.is_ascii_alphabetic());
    own.any(|own| words.iter().any(|word| own.eq_ignore_ascii_case(word)))
}

pub fn role(pod_name: &str, labels: &BTreeMap<String, String>, runs_once: bool) -> Role {
    let under = |ends: &'static [&str]| {
        labels.iter().filter(|(key, _)| ends.iter().any(|end| key.ends_with(end))).map(|(_, value)| &**value)
    };
    let mut names = under(&["component", "control-plane"]).chain([pod_name]);
    // A listener that runs once holds a connection for its controller, and has no work of its own to lose.
    if names.any(|name| has_word(name, CONTROLLER) || (runs_once && has_word(name, &["listener"]))) {
        Role::Controller
    } else if under(&["role", "type", "component"]).any(|value| LEADER.contains(&value)) {
        Role::Leader
    } else {
        Role::App
    }
}

pub fn is_sidecar(container: &str) -> bool {
    has_word(container, SIDECAR)
}

pub fn is_for_monitoring(port: &str) -> bool {
    has_word(port, MONITORING)
}

/// Whether a volume holds more than can be made again. What a StatefulSet writes does, unless it is said not to.
pub fn holds_data(name: &str, mount_path: &str, is_stateful: bool) -> bool {
    let says = |words| has_word(name, words) || has_word(mount_path, words);
    !says(SCRATCH) && (is_stateful || says(DATA) || mount_path.starts_with("/var/lib/"))
}
