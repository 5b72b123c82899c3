//! Each rule of what is, and is not, a step's doing. Pool `a` is rolled from second 10,000 on, and pool `b` is not.

use jiff::Timestamp;

use super::{Scope, Stage, StepScope, begin, judge, mark_harmed};
use crate::model::{
    Preflight,
    evidence::{Baseline, Coverage, Symptom, SymptomKind},
    workloads::{
        Backend, Budget, Cause, Departure, Incident, IncidentKind, Node, Phase, Pod, Revision, Shape, Snapshot,
        Workload,
    },
};

const OLD: u32 = 1;
const ELSEWHERE: u32 = 2;
const NEW: u32 = 3;
const BEGAN: i64 = 10_000;
const WINDOW: i64 = 300;
const NONE: [&str; 0] = [];

fn node(id: u32) -> Node {
    let (pool, version) =
        (if id == ELSEWHERE { "b" } else { "a" }, if id == NEW { "1.33.1-gke.1" } else { "1.32.1-gke.1" });
    Node {
        id,
        boot: id,
        name: format!("n{id}"),
        pool: pool.to_owned(),
        version: version.parse().ok(),
        ..Node::default()
    }
}

fn pod(id: u32, node: u32) -> Pod {
    Pod { id, name: format!("p{id}").into(), node: Some(node), ..Pod::default() }
}

fn crashing(pod: Pod) -> Pod {
    Pod { phase: Phase::Unready, since: BEGAN, has_run: true, has_error: true, ..pod }
}

fn pending(id: u32) -> Pod {
    Pod { node: None, phase: Phase::Unready, ..pod(id, 0) }
}

struct Case {
    baseline: Baseline,
    steps: Vec<StepScope>,
    policy: Preflight,
    snapshot: Snapshot,
    now: i64,
    symptoms: Vec<Symptom>,
    coverage: Coverage,
}

impl Case {
    /// A Deployment with replica 1 on the old node and replica 2 in the other pool, as the step begins.
    fn new(prepare: impl FnOnce(&mut Self)) -> Self {
        let (pods, revisions) = (vec![pod(1, OLD), pod(2, ELSEWHERE)], vec![Revision::default()]);
        let web = Workload {
            id: 77,
            name: "Deployment shop/web".to_owned(),
            desired: Some(2),
            revisions,
            pods,
            ..Workload::default()
        };
        let step = StepScope {
            key: "a".to_owned(),
            pool: Some("a".to_owned()),
            upgrade_to: node(NEW).version,
            began: BEGAN,
            ..StepScope::default()
        };
        let mut case = Self {
            baseline: Baseline::default(),
            steps: vec![step],
            policy: Preflight::default(),
            snapshot: Snapshot { nodes: vec![node(OLD), node(ELSEWHERE)], workloads: vec![web], ..Snapshot::default() },
            now: BEGAN,
            symptoms: Vec::new(),
            coverage: Coverage::default(),
        };
        prepare(&mut case);
        let (scope, mut baseline) = (case.scope(), Baseline::default());
        begin(&mut baseline, &case.snapshot, &scope, scope.steps.last().unwrap(), case.now > BEGAN);
        case.baseline = baseline;
        if case.snapshot.nodes.len() == 2 {
            case.snapshot.nodes.push(Node { since: BEGAN + 1, ..node(NEW) });
        }
        case
    }

    fn scope(&self) -> Scope<'_> {
        Scope {
            steps: self.steps.clone(),
            now: Timestamp::from_second(self.now).unwrap(),
            window: WINDOW,
            preflight: Some(&self.policy),
            ignored_namespaces: None,
        }
    }

    /// A second step on the same pool.
    fn begin_another(&mut self, is_late: bool) {
        let step =
            StepScope { key: "next".to_owned(), began: self.now, stage: Stage::Draining, ..self.steps[0].clone() };
        self.steps.push(step.clone());
        let mut baseline = self.baseline.clone();
        begin(&mut baseline, &self.snapshot, &self.scope(), &step, is_late);
        self.baseline = baseline;
    }

    fn web(&mut self) -> &mut Workload {
        &mut self.snapshot.workloads[0]
    }

    /// Ten seconds on, pod `id` goes, and `replacement` comes.
    fn replace(mut self, id: u32, cause: Cause, replacement: Option<Pod>) -> Self {
        self.now += 10;
        let (at, seen) = (self.now, Timestamp::from_second(self.now).unwrap());
        let pod = self.web().pods.extract_if(.., |pod| pod.id == id).next().unwrap();
        let pool = node(pod.node.unwrap()).pool;
        self.web().departures.push(Departure { pod, pool, cause, at, seen });
        self.web().pods.extend(replacement.map(|pod| Pod { created: at, since: at, ..pod }));
        self
    }

    fn drain(self, replacement: Option<Pod>) -> Self {
        self.replace(1, Cause::Evicted, replacement)
    }

    /// Each symptom once, at a read one second on.
    fn found(&mut self) -> Vec<String> {
        self.now += 1;
        let mut baseline = self.baseline.clone();
        let judgement = judge(&mut baseline, &self.snapshot, &self.scope());
        (self.baseline, self.symptoms, self.coverage) = (baseline, judgement.symptoms, judgement.coverage);
        let short = |symptom: &Symptom| format!("{}: {}", symptom.object.rsplit('/').next().unwrap(), symptom.reason);
        let mut found: Vec<_> = self.symptoms.iter().map(short).collect();
        found.sort();
        found.dedup();
        found
    }

    fn excuse(&mut self) -> &str {
        assert_eq!(self.found(), NONE);
        &self.coverage.named[0].reason
    }

    fn fail_once(&mut self, kind: IncidentKind, node: u32, after: i64) {
        self.now += after;
        let (began, ended) = (self.now - after + 1, self.now);
        self.web().incidents =
            vec![Incident { kind, began, ended, node: Some(node), template: 0, reason: "it".to_owned() }];
    }
}

fn plain() -> Case {
    Case::new(|_| ())
}

fn custom(case: &mut Case) {
    (case.web().desired, case.web().revisions) = (None, Vec::new());
}

#[test]
fn a_moved_replica_counts_whether_it_is_unready_unscheduled_restarting_or_never_created() {
    for prepare in [|_: &mut Case| (), custom] {
        let mut well = Case::new(prepare).drain(Some(pod(3, NEW)));
        assert_eq!((well.found(), well.coverage.judged), (Vec::new(), 1));
        let restarting = Pod { last_restart: Some(BEGAN + 10), has_error: true, ..pod(3, NEW) };
        for pod in [crashing(pod(3, NEW)), pending(3), crashing(pod(3, ELSEWHERE)), restarting] {
            assert_eq!(Case::new(prepare).drain(Some(pod)).found(), ["web: pod p3: not Ready"]);
        }
        assert_eq!(Case::new(prepare).drain(None).found(), ["web: its controller has not created a replica"]);
    }
}

#[test]
fn an_operators_last_pod_is_missed_when_nothing_is_left_to_show_it() {
    let mut case = Case::new(|case| {
        custom(case);
        case.web().pods.truncate(1);
    });
    case = case.drain(None);
    case.found();
    case.snapshot.workloads.clear();
    assert_eq!(case.found(), ["web: its controller has not created a replica"]);
    super::note_retry(&mut case.baseline);
    assert!(case.excuse().contains("may have been deleted"));
}

#[test]
fn a_pod_that_was_scaled_away_or_lost_with_its_node_is_not_missed() {
    assert_eq!(Case::new(custom).replace(1, Cause::Other, None).found(), NONE);
    assert_eq!(plain().replace(1, Cause::Lost, Some(pending(3))).found(), NONE);
    let mut scaled = plain().drain(None);
    scaled.web().desired = Some(1);
    assert_eq!(scaled.found(), NONE);
    // Nor does its loss hide, or add to, what a drain did.
    let mut both = plain().replace(2, Cause::Lost, Some(pending(4))).drain(Some(pod(3, NEW)));
    assert_eq!(both.found(), NONE);
    assert_eq!(plain().replace(2, Cause::Lost, Some(pending(4))).drain(Some(pending(3))).found().len(), 1);
}

#[test]
fn a_scale_down_that_spares_a_replica_with_no_node_leaves_none_missing() {
    let mut case = Case::new(|case| {
        (case.steps[0].pool, case.web().desired) = (None, Some(3));
        case.web().pods.push(pending(9));
    });
    case.web().desired = Some(2);
    assert_eq!(case.replace(1, Cause::Other, None).found(), NONE);
}

#[test]
fn a_node_that_went_unseen_is_taken_for_drained() {
    let mut case = plain().drain(Some(pending(3)));
    case.web().departures.clear();
    case.snapshot.nodes.remove(0);
    case.snapshot.complete_since = Timestamp::from_second(case.now).unwrap();
    assert_eq!(case.found(), ["web: pod p3: not Ready"]);
}

#[test]
fn one_sick_replica_excuses_one_and_no_more() {
    let with = |sick: Pod| Case::new(|case| (case.web().desired, ()) = (Some(3), case.web().pods.push(sick)));
    assert_eq!(with(pending(9)).drain(Some(crashing(pod(3, NEW)))).found(), ["web: pod p3: not Ready"]);
    assert_eq!(with(pending(9)).drain(Some(pending(3))).found(), ["web: pod p3: not Ready"]);
    assert_eq!(with(crashing(pod(9, OLD))).drain(Some(crashing(pod(3, NEW)))).found(), ["web: pod p3: not Ready"]);
    let mut moved = with(crashing(pod(9, OLD))).replace(9, Cause::Evicted, Some(crashing(pod(8, NEW))));
    assert!(moved.excuse().contains("failed in that way before"));
    assert_eq!(moved.drain(Some(crashing(pod(3, NEW)))).found(), ["web: pod p3: not Ready"]);
}

#[test]
fn a_failure_that_the_old_nodes_share_is_excused_until_they_recover() {
    let mut case = plain().drain(Some(crashing(pod(3, NEW))));
    case.web().pods[0] = crashing(pod(2, ELSEWHERE));
    assert!(case.excuse().contains("on old nodes"));
    case.web().pods[0] = pod(2, ELSEWHERE);
    assert_eq!(case.found(), ["web: pod p3: not Ready"]);
}

#[test]
fn a_failure_that_spreads_from_the_new_nodes_to_the_old_is_not_excused() {
    let mut case = plain().drain(Some(crashing(pod(3, NEW))));
    case.found();
    case.now += WINDOW / 2;
    case.web().pods[0] = crashing(pod(2, ELSEWHERE));
    assert_eq!(case.found(), ["web: pod p3: not Ready"]);
}

#[test]
fn a_step_that_has_passed_answers_for_its_nodes_while_it_is_recent_and_later_only_for_arrivals() {
    let blamed = |is_recent, created| {
        let mut case = Case::new(|case| {
            let later = StepScope { key: "b".to_owned(), pool: Some("b".to_owned()), ..case.steps[0].clone() };
            (case.steps[0].stage, case.steps[0].began) = (Stage::Passed { at: 5000, is_recent }, 4000);
            case.steps.push(later);
        });
        case.web().pods.push(Pod { created, ..crashing(pod(3, NEW)) });
        case.found();
        case.symptoms.first().map(|symptom| (symptom.origin.step.clone().unwrap(), symptom.origin.is_doubtful))
    };
    assert_eq!(blamed(true, 4500), Some(("a".to_owned(), true)));
    assert_eq!([blamed(false, 7000), blamed(false, BEGAN)], [None, Some(("a".to_owned(), false))]);
}

#[test]
fn a_workload_that_has_always_flapped_holds_nothing_until_a_pod_stays_down() {
    let mut case = Case::new(|case| case.web().pods[1].since = BEGAN - 100);
    case.web().pods.push(Pod { phase: Phase::Unready, has_run: true, since: BEGAN, ..pod(3, NEW) });
    let kinds = [0, WINDOW].map(|later| {
        case.now += later;
        case.found();
        case.symptoms[0].kind
    });
    assert_eq!(kinds, [SymptomKind::Starting, SymptomKind::Down]);
}

#[test]
fn a_replica_that_waits_behind_one_within_its_startup_probe_is_not_timed() {
    let starting = Pod { phase: Phase::Unready, allowed_until: Some(BEGAN + 900), ..pod(3, NEW) };
    let mut case =
        Case::new(|case| case.web().pods[1].node = Some(OLD)).drain(Some(starting)).replace(2, Cause::Evicted, None);
    assert_eq!(case.found().len(), 2);
    assert!(case.symptoms.iter().all(|symptom| symptom.origin.is_allowed));
}

#[test]
fn a_template_is_judged_once_it_has_been_ready_anywhere_or_its_workload_was_harmed() {
    let deployed = || plain().drain(Some(Pod { template: 1, ..crashing(pod(3, NEW)) }));
    assert!(deployed().excuse().contains("never been Ready"));
    let mut proven = deployed();
    proven.web().pods[0].template = 1;
    assert_eq!(proven.found(), ["web: pod p3: not Ready"]);

    let mut harmed = plain().drain(Some(crashing(pod(3, NEW))));
    harmed.found();
    mark_harmed(&mut harmed.baseline, &[&harmed.symptoms[0]]);
    harmed.web().pods.iter_mut().for_each(|pod| *pod = Pod { template: 1, ..crashing(pod.clone()) });
    assert_eq!(harmed.found().len(), 2);
}

#[test]
fn a_new_template_is_judged_if_its_workload_was_already_failing_on_the_new_nodes() {
    let mut case = plain().drain(Some(crashing(pod(3, NEW))));
    case.found();
    let mut case = case.replace(3, Cause::Other, Some(Pod { template: 1, phase: Phase::Unready, ..pod(4, NEW) }));
    case.found();
    case.web().pods[1].has_error = true;
    assert_eq!(case.found(), ["web: pod p4: not Ready"]);
    assert!(case.symptoms.iter().all(|symptom| symptom.origin.is_doubtful));
}

#[test]
fn a_bad_deploy_is_not_judged_because_another_replica_failed_for_a_while() {
    for created in [BEGAN + 1, BEGAN + 12] {
        let mut case = plain().drain(Some(crashing(pod(3, NEW))));
        case.found();
        case.web().pods.push(Pod { template: 1, created, ..crashing(pod(4, NEW)) });
        assert_eq!(case.found().len(), if created == BEGAN + 1 { 1 } else { 2 });
        case.web().pods[1] = Pod { created: BEGAN + 10, ..pod(3, NEW) };
        assert!(case.excuse().contains("never been Ready"));
    }
}

#[test]
fn a_replica_that_is_added_counts_on_a_new_node_and_not_while_it_has_none() {
    let added = |pod| {
        let mut case = plain();
        case.web().pods.push(Pod { created: BEGAN, ..pod });
        case.web().desired = Some(3);
        case.found()
    };
    assert_eq!((added(pending(3)), added(crashing(pod(3, NEW))).len()), (Vec::new(), 1));
}

#[test]
fn a_replica_that_had_no_room_and_takes_the_surge_node_makes_up_for_the_one_that_is_drained() {
    let mut case = Case::new(|case| {
        case.web().desired = Some(3);
        case.web().pods.push(Pod { reason: Some("Unschedulable".into()), ..pending(9) });
    });
    case.web().pods[2] = pod(9, NEW);
    case.found();
    assert_eq!(case.drain(Some(pending(3))).found(), NONE);
}

#[test]
fn a_late_start_still_sees_what_fails_on_the_new_nodes_and_is_not_sure_of_it() {
    for victim in [crashing(pod(3, NEW)), pending(3)] {
        let mut case = Case::new(|case| {
            case.now += 600;
            case.snapshot.nodes[0] = node(NEW);
            case.snapshot.nodes.push(node(OLD));
            case.web().pods = vec![Pod { created: BEGAN + 9, since: BEGAN + 9, ..victim }];
        });
        assert_eq!(case.found(), ["web: pod p3: not Ready"]);
        assert!(case.symptoms.iter().all(|symptom| symptom.origin.is_doubtful));
    }
}

#[test]
fn trouble_on_a_node_that_the_step_never_touched_counts_only_for_the_control_plane() {
    let troubled = |pool: Option<&str>| {
        let mut case = Case::new(|case| case.steps[0].pool = pool.map(str::to_owned));
        case.web().pods[1] = crashing(pod(2, ELSEWHERE));
        case.found().len()
    };
    assert_eq!([Some("a"), None].map(troubled), [0, 1]);
}

#[test]
fn a_pod_that_was_still_starting_before_the_control_planes_step_is_not_its_victim() {
    let mut case = Case::new(|case| {
        case.steps[0].pool = None;
        case.web().pods[1] = Pod { phase: Phase::Unready, created: BEGAN - 60, since: BEGAN - 60, ..pod(2, ELSEWHERE) };
    });
    case.now += WINDOW;
    assert!(case.excuse().contains("before"));
}

#[test]
fn a_machine_that_is_rebuilt_under_its_node_object_is_new() {
    let mut case = Case::new(|case| case.steps[0].upgrade_to = None);
    case.web().pods[0] = crashing(pod(1, OLD));
    case.snapshot.nodes[0].since = BEGAN + 1;
    assert_eq!(case.found(), NONE);
    case.snapshot.nodes[0].boot = 99;
    assert_eq!(case.found(), ["web: pod p1: not Ready"]);
}

#[test]
fn failures_that_come_and_go_count_from_the_second_unless_the_old_nodes_have_them() {
    for kind in [IncidentKind::OutOfMemory, IncidentKind::Restart, IncidentKind::FailedRun, IncidentKind::FailedPod] {
        let after = |nodes: &[u32]| {
            let mut case = plain();
            nodes.iter().map(|node| (case.fail_once(kind, *node, 18 * 60), case.found()).1).last().unwrap()
        };
        assert_eq!([after(&[NEW]), after(&[ELSEWHERE, NEW, NEW])], [NONE; 2], "{kind:?}");
        assert_eq!(after(&[NEW, NEW]), ["web: 2 failures on new nodes and none on old ones; the last was it"]);
    }
    let mut coming_up = plain();
    for _ in 0..40 {
        coming_up.fail_once(IncidentKind::Restart, NEW, 20);
        assert_eq!(coming_up.found(), NONE);
    }
}

#[test]
fn failures_on_the_first_nodes_count_when_their_roll_is_sent_again_after_a_pause() {
    for resumes_after in [60, 20 * 60] {
        let mut case = plain();
        case.fail_once(IncidentKind::OutOfMemory, NEW, 18 * 60);
        (case.steps[0].began, case.steps[0].continues_from) = (BEGAN + resumes_after, Some(BEGAN));
        case.now += 5 * 60;
        assert_eq!(case.found(), NONE);
        case.fail_once(IncidentKind::OutOfMemory, NEW, 18 * 60);
        assert_eq!(case.found(), ["web: 2 failures on new nodes and none on old ones; the last was it"]);
    }
}

#[test]
fn a_failure_on_the_nodes_of_one_step_excuses_none_on_those_of_the_next() {
    let mut case = Case::new(|case| case.steps[0].upgrade_to = None);
    case.fail_once(IncidentKind::FailedRun, NEW, 600);
    case.found();
    case.steps[0].stage = Stage::Passed { at: case.now, is_recent: true };
    case.begin_another(false);
    case.snapshot.nodes.push(Node { since: case.now + 1, ..node(4) });
    case.found();
    case.fail_once(IncidentKind::FailedRun, 4, 600);
    assert_eq!(case.found(), ["web: 2 failures on new nodes and none on old ones; the last was it"]);
}

#[test]
fn the_last_part_of_a_roll_that_is_taken_up_late_leaves_the_first_nodes_new() {
    let mut case = Case::new(|case| case.steps[0].upgrade_to = None).drain(Some(pod(3, NEW)));
    case.found();
    case.begin_another(true);
    case.now += WINDOW;
    case.found();
    case.web().pods[1] = crashing(pod(3, NEW));
    assert_eq!(case.found(), ["web: pod p3: not Ready"]);
}

#[test]
fn failures_that_were_not_seen_for_hours_do_not_count() {
    let mut case = plain();
    case.fail_once(IncidentKind::OutOfMemory, NEW, 18 * 60);
    let first = case.web().incidents.clone();
    case.fail_once(IncidentKind::OutOfMemory, NEW, 24 * 3600);
    case.web().incidents.extend(first);
    assert_eq!(case.found(), NONE);
}

#[test]
fn a_new_template_of_a_harmed_workload_brings_no_blame_on_another_step() {
    let mut case = plain();
    for _ in 0..2 {
        case.fail_once(IncidentKind::FailedRun, NEW, 600);
        case.found();
    }
    mark_harmed(&mut case.baseline, &[&case.symptoms[0]]);
    let (key, pool) = ("b".to_owned(), Some("b".to_owned()));
    case.steps.push(StepScope { key, pool, upgrade_to: node(ELSEWHERE).version, ..case.steps[0].clone() });
    case.fail_once(IncidentKind::FailedRun, ELSEWHERE, 600);
    case.web().incidents[0].template = 1;
    assert_eq!(case.found(), ["web: 3 failures on new nodes and none on old ones; the last was it"]);
    assert!(case.symptoms.iter().all(|symptom| symptom.origin.step.as_deref() == Some("a")));
}

#[test]
fn a_replica_that_is_still_starting_on_an_old_node_is_worth_a_pause() {
    let starting = |id, node| Some(Pod { phase: Phase::Unready, ..pod(id, node) });
    let mut case = plain().drain(starting(3, NEW)).replace(2, Cause::Evicted, starting(4, 4));
    case.snapshot.nodes.push(node(4));
    let judgement = judge(&mut case.baseline.clone(), &case.snapshot, &case.scope());
    assert_eq!(judgement.rounds[0].1.untried.as_deref(), Some("Deployment shop/web"));
}

#[test]
fn a_run_that_a_drain_ends_need_not_come_back_but_must_not_fail_if_it_does() {
    let job = || Case::new(|case| (case.web().shape, case.web().desired) = (Shape::Runs, None));
    assert!(job().drain(None).excuse().contains("nothing is bound to replace"));
    assert_eq!(job().drain(Some(pending(3))).found(), ["web: pod p3: not Ready"]);
}

#[test]
fn a_daemon_set_must_run_on_the_nodes_that_replace_its_own_unless_a_variant_does() {
    let after = |name: &str, ran_before: bool| {
        let mut case = Case::new(|case| {
            (case.web().shape, case.web().name) = (Shape::Daemons, "DaemonSet system/gpu-plugin-small".to_owned());
            let pods = Vec::from_iter(ran_before.then(|| pod(8, OLD)));
            let other = Workload { id: 88, name: format!("DaemonSet system/{name}"), pods, ..case.web().clone() };
            case.snapshot.workloads.push(other);
        });
        case = case.drain(None);
        case.snapshot.nodes.remove(0);
        case.snapshot.workloads[1].pods = vec![pod(9, NEW)];
        case.found()
    };
    assert_eq!(after("gpu-plugin-large", false), NONE);
    for found in [after("gpu-plugin-large", true), after("logs", false)] {
        assert!(found[0].starts_with("gpu-plugin-small: it does not run on the nodes that replaced its own"));
    }
}

#[test]
fn a_new_node_must_be_ready_and_a_backend_answers_only_to_the_step_that_drains_it() {
    let backend =
        |name: &str, node, down| Backend { name: name.to_owned(), nodes: vec![node], down, ..Backend::default() };
    let down = || Some("no endpoint".to_owned());
    let backends =
        vec![backend("drained", OLD, None), backend("untouched", ELSEWHERE, None), backend("was down", OLD, down())];
    let mut case = Case::new(|case| case.snapshot.backends = backends);
    case.snapshot.backends.iter_mut().for_each(|backend| backend.down = down());
    case.snapshot.nodes[2].unready = Some("no network".to_owned());
    assert_eq!(case.found(), ["Node n3: no network", "drained: no endpoint"]);
}

fn held_by_a_budget() -> Case {
    let mut case = Case::new(|case| case.web().pods.iter_mut().for_each(|pod| pod.budgets[0] = Some(0)));
    case.snapshot.budgets.push(Budget { namespace: "shop".to_owned(), name: "pdb".to_owned(), ..Budget::default() });
    assert_eq!(case.found(), NONE);
    case.snapshot.nodes[0].cordoned = true;
    case
}

#[test]
fn a_budget_blocks_a_drain_and_its_clock_starts_again_when_one_of_its_pods_turns_ready() {
    let mut case = held_by_a_budget();
    assert_eq!(case.found(), ["pdb: it keeps pod p1 on node n1"]);
    let before = case.symptoms[0].clone();
    case.web().pods[1].since = BEGAN;
    case.found();
    assert_eq!((before.kind, before.respite_millis), (SymptomKind::BlockedDrain, 0));
    assert_ne!(case.symptoms[0].key, before.key);
}

#[test]
fn a_budget_that_is_accepted_or_releases_itself_gets_an_hour_and_a_cordon_alone_blocks_nothing() {
    let patient: [fn(&mut Case); 3] = [
        |case| {
            case.policy.accept =
                serde_json::from_str(r#"[{"check": "BlockingBudget", "object": "shop/pdb"}]"#).unwrap();
        },
        |case| case.web().shape = Shape::Runs,
        |case| case.web().pods[1].budgets[0] = None,
    ];
    for change in patient {
        let mut case = held_by_a_budget();
        change(&mut case);
        case.found();
        assert_eq!(case.symptoms[0].respite_millis, 3_600_000);
    }
    let not_drained: [fn(&mut Case); 2] =
        [|case| case.steps[0].stage = Stage::Cordoning, |case| case.web().pods.push(pod(5, OLD))];
    for change in not_drained {
        let mut case = held_by_a_budget();
        change(&mut case);
        assert_eq!(case.found(), NONE);
    }
}

#[test]
fn the_baseline_of_a_huge_cluster_is_bounded_and_still_sees_harm() {
    let mut case = Case::new(|case| {
        let web = case.web().clone();
        case.snapshot.workloads = (100..50_000).rev().map(|id| Workload { id, ..web.clone() }).collect();
    });
    assert!(case.baseline.is_partial && case.baseline.table.as_ref().unwrap().len() <= 100_000);
    case = case.drain(Some(pending(3)));
    assert_eq!(case.found(), ["web: pod p3: not Ready"]);
    assert_eq!(case.found(), ["web: pod p3: not Ready"]);
}

#[test]
fn a_baseline_of_the_first_stored_format_still_tells_what_was_well() {
    // Controller 0 had two replicas that were well, one of them in the pool that is drained.
    for (table, expected) in [("AAAAAAACAAEAAA==", 1), ("AAAACQACAAEAAA==", 0)] {
        let mut case = plain().drain(Some(pending(3)));
        case.baseline = serde_json::from_value(serde_json::json!({"newest": BEGAN, "workloads": table})).unwrap();
        case.snapshot.complete_since = Timestamp::from_second(case.now).unwrap();
        assert_eq!(case.found().len(), expected);
        assert!(case.baseline.first_format.is_empty());
    }
}

#[test]
fn other_peoples_text_stays_on_one_short_line() {
    let reason = Some(format!("\u{1b}[31m\n{}", "x".repeat(10_000)).into());
    let found = plain().drain(Some(Pod { reason, ..crashing(pod(3, NEW)) })).found().remove(0);
    assert!(found.len() < 300 && !found.contains(char::is_control), "{found}");
}
