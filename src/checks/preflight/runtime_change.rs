//! What a new container runtime, or a new kubelet, does differently.

use super::{apps::App, facts::Facts, found::Found};
use crate::{api::Check, version::Minor};

const TIMED_PROBES: Minor = Minor::of(1, 35);

const SOCKET: &str = "Even a patch can bring a runtime that drops the API it uses, and the pod may go on running all the same. Try it in an earlier wave, with a query in rollout.verify, and then accept the finding.";
const PROBE: &str =
    "From 1.35 on, it fails if it takes over a second. Set timeoutSeconds to what the command may take.";

pub fn check(facts: &Facts) -> Vec<Found> {
    let judge = |app: &App| {
        let warn = |fact: String, advice| Found::warning(Check::RuntimeChange, app.object, &fact, advice);
        let mut upgraded = app.moved_specs().filter(|(_, node)| facts.path.upgrades_nodes_of(&node.pool));
        let socket = upgraded.find_map(|(spec, _)| spec.runtime_socket.as_ref());
        let is_timed = app
            .moved_specs()
            .any(|(spec, node)| spec.has_short_exec_probe && facts.path.nodes_enter(&node.pool, TIMED_PROBES));
        [
            socket.map(|socket| warn(format!("{} mounts {socket}", app.kind), SOCKET)),
            is_timed.then(|| warn(format!("{} has an exec probe with the default timeout", app.kind), PROBE)),
        ]
    };
    facts.apps.iter().flat_map(judge).flatten().collect()
}
