//! Each rule of what is, and is not, a step's doing. Pool `a` is rolled, and the baseline was taken at second 1,000.

use jiff::SignedDuration;

use super::{Scope, baseline, symptoms};
use crate::model::{
    evidence::Baseline,
    workloads::{Backend, Budget, Node, Phase, Pod, Snapshot, Workload},
};

const OLD: u32 = 1;
const ELSEWHERE: u32 = 2;
const NEW: u32 = 3;
const SETTLE: SignedDuration = SignedDuration::from_mins(5);

fn node(id: u32) -> Node {
    let pool = if id == ELSEWHERE { "b" } else { "a" }.to_owned();
    Node { id, name: format!("n{id}"), pool, created: if id == NEW { 1010 } else { 0 }, ..Node::default() }
}

fn old_pod(id: u32, node: u32) -> Pod {
    Pod { id, name: format!("p{id}").into(), node: Some(node), ..Pod::default() }
}

fn new_pod(id: u32, node: Option<u32>, phase: Phase) -> Pod {
    Pod { node, phase, created: 1020 + i64::from(id), ..old_pod(id, 0) }
}

struct Case {
    baseline: Baseline,
    scope: Scope,
    now: Snapshot,
}

impl Case {
    /// A workload with one replica in each pool.
    fn new(prepare: impl FnOnce(&mut Snapshot)) -> Self {
        let pods = vec![old_pod(1, OLD), old_pod(2, ELSEWHERE)];
        let workloads = vec![Workload { id: 7, name: "web".to_owned(), desired: 2, pods, ..Workload::default() }];
        let mut now = Snapshot { nodes: vec![node(OLD), node(ELSEWHERE)], workloads, ..Snapshot::default() };
        prepare(&mut now);
        let scope = Scope { drained: vec!["a".to_owned()], is_rolling: true, ..Scope::default() };
        let mut baseline = baseline::take(&now, SETTLE, 1000);
        baseline::update(&mut baseline, &now, &scope);
        Self { baseline, scope, now }
    }

    /// The old node is gone, and its replica has become `pod`.
    fn drained(mut self, pod: Option<Pod>) -> Self {
        self.now.nodes[0] = node(NEW);
        self.web().pods.splice(..1, pod);
        self
    }

    fn web(&mut self) -> &mut Workload {
        &mut self.now.workloads[0]
    }

    fn found(&mut self) -> Vec<String> {
        baseline::update(&mut self.baseline, &self.now, &self.scope);
        let found = symptoms(&self.now, &self.baseline, &self.scope, SETTLE, 1100);
        found.iter().map(|symptom| format!("{}: {}", symptom.object, symptom.reason)).collect()
    }
}

fn stuck() -> Case {
    Case::new(|_| ()).drained(Some(new_pod(3, Some(NEW), Phase::Unready)))
}

const NONE: [&str; 0] = [];

#[test]
fn a_moved_replica_counts_whether_it_is_unready_unscheduled_restarting_or_never_created() {
    assert_eq!(Case::new(|_| ()).drained(Some(new_pod(3, Some(NEW), Phase::Ready))).found(), NONE);
    let restarting = Pod { last_restart: Some(1090), ..new_pod(3, Some(NEW), Phase::Ready) };
    for pod in [
        new_pod(3, Some(NEW), Phase::Unready),
        new_pod(3, None, Phase::Unready),
        new_pod(3, Some(ELSEWHERE), Phase::Unready),
        restarting,
    ] {
        assert_eq!(Case::new(|_| ()).drained(Some(pod)).found(), ["web: pod p3: not Ready"]);
    }
    assert_eq!(Case::new(|_| ()).drained(None).found(), ["web: its controller has not created a replica"]);
}

#[test]
fn a_workload_that_was_broken_is_new_was_scaled_down_or_has_another_template_does_not_count() {
    let mut broken = Case::new(|before| before.workloads[0].pods[1].phase = Phase::Unready);
    broken = broken.drained(Some(new_pod(3, Some(NEW), Phase::Unready)));
    assert_eq!(broken.found(), NONE);
    let changes: [fn(&mut Workload); 3] =
        [|workload| workload.id = 8, |workload| workload.desired = 1, |workload| workload.template = 1];
    for change in changes {
        let mut case = stuck();
        change(case.web());
        assert_eq!(case.found(), NONE);
    }
}

#[test]
fn replicas_beyond_the_baselines_number_do_not_count_even_while_another_is_on_the_move() {
    let mut case = Case::new(|_| ()).drained(Some(new_pod(9, Some(NEW), Phase::Unready)));
    case.web().desired = 3;
    case.web().pods.push(new_pod(4, None, Phase::Unready));
    assert_eq!(case.found(), ["web: pod p9: not Ready"]);
    case.web().pods[0].phase = Phase::Ready;
    assert_eq!(case.found(), NONE);
}

#[test]
fn trouble_on_a_node_that_the_step_never_touched_counts_only_for_the_control_plane() {
    let mut case = Case::new(|_| ()).drained(Some(new_pod(3, Some(NEW), Phase::Ready)));
    case.web().pods[1].phase = Phase::Unready;
    assert_eq!(case.found(), NONE);
    case.web().pods[1] = new_pod(4, None, Phase::Unready);
    assert_eq!(case.found(), NONE);
    case.scope.is_whole_cluster = true;
    assert_eq!(case.found(), ["web: pod p4: not Ready"]);
}

#[test]
fn the_replica_of_a_preempted_node_does_not_count_even_after_its_pod_has_gone() {
    let mut case = Case::new(|_| ());
    case.now.nodes[0].preempted = true;
    assert_eq!(case.found(), NONE);
    assert_eq!(case.drained(Some(new_pod(3, None, Phase::Unready))).found(), NONE);
}

#[test]
fn a_daemon_set_must_run_on_the_nodes_that_replace_its_own() {
    let daemon = |pod| Case::new(|before| before.workloads[0].is_daemon_set = true).drained(pod);
    assert_eq!(daemon(Some(new_pod(3, Some(NEW), Phase::Ready))).found(), NONE);
    let mut gone = daemon(None);
    gone.web().desired = 1;
    assert!(gone.found()[0].contains("does not run on the nodes that replaced its own"));
}

#[test]
fn a_new_node_and_a_backend_that_was_up_must_be_up() {
    let backend = |name: &str, down: Option<&str>| Backend { name: name.to_owned(), down: down.map(str::to_owned) };
    let mut case = Case::new(|before| before.backends = vec![backend("was up", None), backend("was down", Some("no"))]);
    case.now.backends[0].down = Some("no endpoint".to_owned());
    case.now.nodes.push(Node { unready: Some("no network".to_owned()), ..node(NEW) });
    assert_eq!(case.found(), ["Node n3: no network", "was up: no endpoint"]);
}

#[test]
fn a_budget_blocks_a_drain_and_its_clock_starts_again_when_one_of_its_pods_turns_ready() {
    let mut case = Case::new(|before| before.workloads[0].pods.iter_mut().for_each(|pod| pod.budgets[0] = Some(0)));
    case.now.budgets.push(Budget { namespace: "shop".to_owned(), name: "web".to_owned(), ..Budget::default() });
    assert_eq!(case.found(), NONE);
    case.now.nodes[0].cordoned = true;
    assert_eq!(case.found(), ["PodDisruptionBudget shop/web: it keeps pod p1 on node n1"]);
    let key = |case: &Case| symptoms(&case.now, &case.baseline, &case.scope, SETTLE, 1100)[0].key;
    let before = key(&case);
    case.web().pods[1].since = 1050;
    assert_ne!(key(&case), before);
}

#[test]
fn the_baseline_of_a_huge_cluster_is_bounded_and_still_sees_harm() {
    let mut case = Case::new(|before| {
        let like_web = |id| Workload { id, ..before.workloads[0].clone() };
        before.workloads = (100..50_000).map(like_web).collect();
    });
    assert!(case.baseline.workloads.len() <= 80_000);
    case.now.workloads.drain(..49_000);
    case.now.workloads.truncate(1);
    assert_eq!(case.drained(Some(new_pod(3, Some(NEW), Phase::Unready))).found(), ["web: pod p3: not Ready"]);
}

#[test]
fn other_peoples_text_stays_on_one_short_line() {
    let mut case = stuck();
    case.web().pods[0].reason = Some(format!("\u{1b}[31m\n{}", "x".repeat(10_000)).into());
    let found = case.found().remove(0);
    assert!(found.len() < 300 && !found.contains(char::is_control), "{found}");
}

#[test]
fn pods_that_keep_failing_on_a_new_node_share_one_clock() {
    let mut case = Case::new(|_| ()).drained(Some(new_pod(3, Some(NEW), Phase::Failed)));
    case.web().pods.push(new_pod(4, Some(NEW), Phase::Unready));
    assert!(symptoms(&case.now, &case.baseline, &case.scope, SETTLE, 1100).iter().any(|symptom| symptom.key == 7));
}

#[test]
fn a_daemon_set_is_not_missed_on_a_pool_that_it_never_selected_and_is_missed_beside_a_control_plane_step() {
    let two_in_a = |before: &mut Snapshot| {
        before.workloads[0].is_daemon_set = true;
        before.nodes[1].pool = "a".to_owned();
    };
    let mut case = Case::new(two_in_a).drained(Some(new_pod(3, Some(NEW), Phase::Ready)));
    case.scope.drained.push("b".to_owned());
    case.now.nodes[1] = Node { id: 4, pool: "b".to_owned(), ..node(NEW) };
    case.web().pods.truncate(1);
    assert_eq!(case.found(), NONE);
    case.scope.is_whole_cluster = true;
    case.web().pods.clear();
    assert_eq!(case.found().len(), 1);
}
