//! What depends on time, or on quotas that the emulator lacks. The end-to-end tests plant the rest in a real API server.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::api::Outlook;
use crate::model::{
    LiveCluster, Preflight, Successor, UpgradePath,
    evidence::PreflightRecord,
    inspection::{Capacity, DeprecatedCalls, Details, Inspection, Quota},
    workloads::{Node, Snapshot},
};

const NONE: [&str; 0] = [];

struct Case {
    live: LiveCluster,
    path: UpgradePath,
    inspection: Inspection,
    record: PreflightRecord,
}

impl Case {
    /// An upgrade from 1.31 to 1.32 of a pool with three nodes.
    fn new(mut pool: Value) -> Self {
        (pool["name"], pool["version"]) = ("a".into(), "1.31.1-gke.1".into());
        let live = json!({"name": "c", "currentMasterVersion": "1.31.1-gke.1", "releaseChannel": {"channel": "REGULAR"}, "locations": ["z1", "z2"], "nodePools": [pool]});
        let live: LiveCluster = serde_json::from_value(live).unwrap();
        let nodes = (0..3).map(|id| Node { id, pool: "a".to_owned(), ..Node::default() }).collect();
        let inside = Ok((Snapshot { nodes, ..Snapshot::default() }, Details::default()));
        let inspection = Inspection { inside, capacity: Ok(Capacity::default()), outlook: Ok(Outlook::default()) };
        Self {
            path: UpgradePath::of_whole_cluster(&live, "1.32.1-gke.1".parse().ok()),
            live,
            inspection,
            record: PreflightRecord::default(),
        }
    }

    /// Every machine has four CPUs, and 100 of each quota are in use.
    fn with_free(mut self, free: &[(&str, f64)]) -> Self {
        let machine = self.live.pools[0].settings["config"]["machineType"].as_str().unwrap().to_owned();
        let quotas =
            free.iter().map(|(metric, free)| ((*metric).to_owned(), Quota { limit: free + 100.0, usage: 100.0 }));
        self.inspection.capacity = Ok(Capacity { quotas: quotas.collect(), cpus: [(machine, Ok(4))].into() });
        self
    }

    fn found(&mut self, minute: i64) -> Vec<String> {
        let now = Timestamp::UNIX_EPOCH + SignedDuration::from_mins(minute);
        let found = super::run(&self.live, &self.path, &self.inspection, &Preflight::default(), &mut self.record, now);
        self.record.findings = found.iter().map(super::Found::finding).collect();
        found.iter().map(|finding| format!("{:?}: {}", finding.severity, finding.fact)).collect()
    }

    /// The severity of the finding, after a read of a replica that has counted this many calls.
    fn after_calls(&mut self, minute: i64, replica: &str, count: Option<u64>) -> Option<String> {
        let apis = count.map(|count| ("g/v/r".to_owned(), ("1.32".to_owned(), count))).into_iter().collect();
        self.inspection.inside.as_mut().unwrap().1.deprecated_calls =
            Ok(DeprecatedCalls { replicas: [(replica.to_owned(), apis)].into(), is_complete: replica == "restarted" });
        self.found(minute).first().map(|line| line.split(':').next().unwrap().to_owned())
    }
}

#[test]
fn a_removed_api_only_warns_once_no_replica_has_counted_a_call_for_an_hour() {
    let mut case = Case::new(json!({"upgradeSettings": {"maxSurge": 1, "maxUnavailable": 1}}));
    let reads = [
        (0, "one", Some(5), Some("Blocking")),
        (1, "two", None, Some("Blocking")),
        (50, "one", Some(6), Some("Blocking")),
        (109, "one", Some(6), Some("Blocking")),
        (110, "one", Some(6), Some("Warning")),
        (111, "two", Some(1), Some("Blocking")),
        (171, "one", Some(6), Some("Blocking")),
        (172, "restarted", None, None),
    ];
    for (minute, replica, count, expected) in reads {
        assert_eq!(case.after_calls(minute, replica, count).as_deref(), expected, "at minute {minute}");
    }
}

#[test]
fn an_hour_in_which_metrics_could_not_be_read_does_not_count_as_quiet() {
    let mut case = Case::new(json!({"upgradeSettings": {"maxSurge": 1, "maxUnavailable": 1}}));
    case.after_calls(0, "one", Some(5));
    case.inspection.inside.as_mut().unwrap().1.deprecated_calls = Err("403".to_owned());
    let found = case.found(120);
    assert!(found.iter().any(|found| found.starts_with("Blocking: 1.32 removes")), "{found:?}");
}

#[test]
fn each_machine_draws_on_its_own_quota() {
    let gpu = json!([{"acceleratorType": "nvidia-tesla-t4", "acceleratorCount": "2"}]);
    let reserved = json!({"consumeReservationType": "SPECIFIC_RESERVATION"});
    let l4 = json!([{"acceleratorType": "nvidia-l4", "acceleratorCount": "1"}]);
    let cases: [(_, &[_], _); _] = [
        (json!({"machineType": "e2-standard-4"}), &[("CPUS", 4.0)], None),
        (
            json!({"machineType": "e2-standard-4"}),
            &[("CPUS", 3.0)],
            Some("Blocking: Quota CPUS has 3 of 103 left, and a surge node needs 4"),
        ),
        (json!({"machineType": "n2-standard-4"}), &[("CPUS", 0.0), ("N2_CPUS", 4.0)], None),
        (json!({"machineType": "n2-standard-4", "spot": true}), &[("N2_CPUS", 0.0), ("PREEMPTIBLE_CPUS", 4.0)], None),
        (
            json!({"machineType": "n2-standard-4", "spot": true}),
            &[("N2_CPUS", 0.0), ("PREEMPTIBLE_CPUS", -100.0)],
            Some("Blocking: Quota N2_CPUS"),
        ),
        (
            json!({"machineType": "n1-standard-4", "accelerators": gpu}),
            &[("CPUS", 4.0), ("NVIDIA_T4_GPUS", 1.0)],
            Some("Blocking: Quota NVIDIA_T4_GPUS"),
        ),
        (json!({"machineType": "g2-standard-4", "accelerators": l4}), &[("CPUS", 0.0), ("NVIDIA_L4_GPUS", 1.0)], None),
        (json!({"machineType": "n2-standard-4", "reservationAffinity": reserved}), &[("N2_CPUS", 0.0)], None),
        (json!({"machineType": "n4-standard-4"}), &[("CPUS", 0.0)], None),
        (json!({"machineType": "e2-medium"}), &[("IN_USE_ADDRESSES", 0.0)], Some("Blocking: Quota IN_USE_ADDRESSES")),
        (json!({"machineType": "e2-medium"}), &[("INSTANCES", 0.0)], Some("Blocking: Quota INSTANCES")),
        (json!({"machineType": "e2-medium"}), &[("SSD_TOTAL_GB", 99.0)], Some("Blocking: Quota SSD_TOTAL_GB")),
        (
            json!({"machineType": "e2-medium", "diskSizeGb": 99}),
            &[("SSD_TOTAL_GB", 99.0), ("DISKS_TOTAL_GB", 0.0)],
            None,
        ),
        (json!({"machineType": "n4-standard-4"}), &[("SSD_TOTAL_GB", 0.0)], None),
        (
            json!({"machineType": "e2-medium", "diskType": "pd-standard"}),
            &[("SSD_TOTAL_GB", 0.0), ("DISKS_TOTAL_GB", 99.0)],
            Some("Blocking: Quota DISKS_TOTAL_GB"),
        ),
    ];
    for (config, free, expected) in cases {
        let found = Case::new(json!({"config": config})).with_free(free).found(0);
        assert!(
            found.len() == usize::from(expected.is_some()) && found.concat().starts_with(expected.unwrap_or("")),
            "{config}: {found:?}"
        );
    }
}

#[test]
fn a_green_or_a_replacement_pool_needs_room_for_all_its_nodes() {
    let config = json!({"machineType": "e2-standard-4"});
    let green = |free| {
        Case::new(json!({"config": config, "upgradeSettings": {"strategy": "BLUE_GREEN"}}))
            .with_free(&[("CPUS", free)])
            .found(0)
    };
    assert_eq!(green(12.0), NONE);
    assert_eq!(green(11.0), ["Blocking: Quota CPUS has 11 of 111 left, and the green pool needs 12"]);

    let mut case = Case::new(json!({"config": config})).with_free(&[("CPUS", 23.0)]);
    case.path.rolls[0].successor = Some(Successor { name: "a-2".to_owned(), nodes_to_create: 3 });
    assert_eq!(case.found(0), ["Blocking: Quota CPUS has 23 of 123 left, and the replacement pool needs 24"]);
    case.path.rolls[0].successor = Some(Successor { name: "a-2".to_owned(), nodes_to_create: 0 });
    assert_eq!(case.found(0), NONE);
}

#[test]
fn what_blocked_still_blocks_while_its_source_or_the_cluster_cannot_be_read() {
    let faults: [fn(&mut Inspection); 2] = [
        |inspection| (inspection.capacity, inspection.outlook) = (Err("503".to_owned()), Err("503".to_owned())),
        |inspection| inspection.inside = Err("no answer".to_owned()),
    ];
    let blocking = |case: &mut Case| case.found(0).iter().filter(|finding| finding.starts_with("Blocking")).count();
    for fault in faults {
        let mut case = Case::new(json!({"config": {"machineType": "e2-standard-4"}})).with_free(&[("CPUS", 4.0)]);
        let mended = case.inspection.clone();
        case = case.with_free(&[("CPUS", 0.0)]);
        case.inspection.outlook =
            Ok(Outlook { paused_reasons: vec!["SYSTEM_CONFIG".to_owned()], ..Outlook::default() });
        assert_eq!(blocking(&mut case), 2);
        fault(&mut case.inspection);
        assert_eq!([blocking(&mut case), blocking(&mut case)], [2, 2]);
        case.inspection = mended;
        assert_eq!(case.found(0), NONE);
    }
}

#[test]
fn a_replacement_with_fewer_pods_a_node_fits_where_the_old_nodes_would_not() {
    let range = json!({"podIpv4CidrBlock": "10.0.0.0/21", "podIpv4RangeUtilization": 0.875});
    let pool = json!({"config": {"machineType": "e2-standard-4"}, "networkConfig": range, "podIpv4CidrSize": 24});
    let mut case = Case::new(pool).with_free(&[("CPUS", 100.0)]);
    case.path.rolls[0].successor = Some(Successor { name: "a-2".to_owned(), nodes_to_create: 4 });
    assert_eq!(case.found(0), ["Blocking: The pod range has room for 1 more nodes, and the replacement pool needs 8"]);
    case.path.rolls[0].settings.insert("maxPodsConstraint".to_owned(), json!({"maxPodsPerNode": "16"}));
    assert_eq!(case.found(0), NONE);
}

#[test]
fn a_private_node_needs_no_address_and_a_short_lived_pool_no_room() {
    let found = |pool| Case::new(pool).with_free(&[("IN_USE_ADDRESSES", 0.0)]).found(0).len();
    let config = json!({"machineType": "e2-medium"});
    assert_eq!(found(json!({"config": config, "networkConfig": {"enablePrivateNodes": false}})), 1);
    assert_eq!(found(json!({"config": config, "networkConfig": {"enablePrivateNodes": true}})), 0);
    assert_eq!(found(json!({"config": config, "upgradeSettings": {"strategy": "SHORT_LIVED"}})), 0);
}

#[test]
fn a_pause_that_google_has_lifted_is_not_carried_over_on_a_cluster_that_cannot_be_read() {
    let mut case = Case::new(json!({}));
    case.inspection.inside = Err("no answer".to_owned());
    case.inspection.outlook = Err("503".to_owned());
    assert_eq!(case.found(0), ["Blocking: Not checked: 503"]);
    case.inspection.outlook = Ok(Outlook::default());
    assert_eq!(case.found(1), NONE);
}
