//! What is kept of each workload from one read to the next, packed so that status can hold it.
//!
//! The packing names no fields. So a change to these types needs a new field in `Baseline`, and a conversion.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use base64::{Engine, prelude::BASE64_STANDARD};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::{
    evidence::{Baseline, Symptom},
    workloads::{Pod, Shape, Snapshot, Workload},
};

/// About 6,000 workloads that are well. Those in trouble, and those that are being drained, are kept first.
const MAX_BYTES: usize = 72_000;
/// Past it, a node is new if it turned Ready after its step began.
const MAX_NODES: usize = 4000;
const MAX_BACKENDS: usize = 500;

#[derive(Default, Serialize, Deserialize)]
pub struct Table {
    pub entries: BTreeMap<u32, Entry>,
    /// The `boot` of each node that was there when its step began.
    pub old_nodes: BTreeSet<u32>,
    /// Those of them that were cordoned already.
    pub cordoned: BTreeSet<u32>,
    /// The backends that have been up, by a hash of the name, each with the step that has been draining its pods.
    pub backends: BTreeMap<u32, Option<String>>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Entry {
    /// The templates that were there before the steps, or have run well since.
    pub templates: Vec<u16>,
    /// At the last read: how many pods had a node, and how many were well on nodes that are to be drained.
    pub size: usize,
    pub on_old: usize,
    /// Most workloads have none, and then it takes one byte.
    trouble: Option<Box<Trouble>>,
}

/// All that is kept of a workload beyond what every one needs.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Trouble {
    /// By `Way`: the pods that were sick before the steps and are still in place, and the sick ones that were moved.
    pub sick_before: [usize; 2],
    pub sick_moved: [usize; 2],
    /// By `Way`: most of the pods on old nodes have turned sick too.
    pub outage: [bool; 2],
    /// Since when some pod has been sick on a new node.
    pub failing_since: Option<i64>,
    /// Its pods turn unready for a moment now and then, on old nodes too.
    pub flaps: bool,
    /// It has wanted more replicas than there was room for.
    pub has_backlog: bool,
    pub moved: Option<Moved>,
    pub strikes: Strikes,
    /// For a DaemonSet, by the pool that is drained.
    pub daemons: BTreeMap<String, Daemons>,
    /// The step that has harmed it. Until it has settled, none of its pods is excused.
    pub harmed_by: Option<String>,
    /// It was first seen after the step began, and was not all well then.
    pub is_doubtful: bool,
    /// Kept if no controller that is read would show that all its pods have gone. True for `Shape::Runs`.
    pub name: Option<(String, bool)>,
}

/// The replicas that drains have taken since the workload was last whole.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Moved {
    pub step: String,
    pub since: i64,
    pub count: usize,
    /// How many pods with a node it takes to be whole again.
    pub size: usize,
    /// How many more have gone with a lost node. They may find no room, so a scale-down need not have removed them.
    pub lost: usize,
    /// How many of them were sick when they went, and so need not come back well.
    pub sick: usize,
    /// How many had not come back at the last read.
    pub missing: usize,
    /// They went unseen, or others were lost beside them, so the drain may not be why some are missing.
    pub is_doubtful: bool,
    /// Its operator has meanwhile removed pods of its own accord.
    pub was_scaled: bool,
    /// A person has said to go on. If nothing of the workload is left, it may have been deleted on purpose.
    pub is_retried: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Strikes {
    /// A bit for each `IncidentKind` that old nodes have had too.
    pub kinds_on_old: u8,
    pub count: u8,
    /// The steps of the first and of the last.
    pub steps: [String; 2],
    /// When the last one ended, and what it was.
    pub last: i64,
    pub reason: String,
    /// It was a pod that failed, which a success makes up for.
    pub is_attempt: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Daemons {
    /// The most pods that it has had on the pool's old nodes.
    pub count: usize,
    pub was_sick: bool,
}

impl Trouble {
    pub fn is_replacement(&self, pod: &Pod) -> bool {
        self.moved.as_ref().is_some_and(|moved| pod.created >= moved.since)
    }

    /// Whether the workload is short of a replica until this pod is well.
    pub fn waits_for(&self, pod: &Pod) -> bool {
        self.is_replacement(pod) && self.moved.as_ref().is_some_and(|moved| moved.missing > 0)
    }
}

impl Entry {
    /// Lends the trouble, and keeps it only if there is any.
    pub fn with_trouble<T>(&mut self, work: impl FnOnce(&mut Self, &mut Trouble) -> T) -> T {
        let mut trouble = self.trouble.take().map(|trouble| *trouble).unwrap_or_default();
        let outcome = work(self, &mut trouble);
        self.trouble = (trouble != Trouble::default()).then(|| Box::new(trouble));
        outcome
    }
}

impl Table {
    pub fn unpack(baseline: &Baseline) -> Self {
        let bytes = BASE64_STANDARD.decode(baseline.table.as_deref().unwrap_or_default()).unwrap_or_default();
        postcard::from_bytes(&bytes).unwrap_or_default()
    }

    /// Drops what there is no room or no more use for.
    pub fn pack(mut self, baseline: &mut Baseline, snapshot: &Snapshot, now: Timestamp) {
        let present: HashSet<_> = snapshot.workloads.iter().map(|workload| workload.id).collect();
        let rank = |(id, entry): &(u32, Entry)| match entry.trouble.as_deref() {
            Some(trouble) if trouble.harmed_by.is_some() || trouble.moved.is_some() || trouble.strikes.count > 0 => 0,
            _ if !present.contains(id) => 4,
            Some(trouble) if trouble.sick_before != [0; 2] || trouble.sick_moved != [0; 2] => 1,
            _ if entry.templates.is_empty() => 1,
            _ if entry.on_old > 0 => 2,
            _ => 3,
        };
        let mut entries: Vec<_> = std::mem::take(&mut self.entries).into_iter().collect();
        entries.sort_by_cached_key(rank);
        let mut bytes = 0;
        baseline.is_partial = false;
        for entry in entries {
            bytes += encode(&entry).len();
            if bytes > MAX_BYTES {
                baseline.is_partial = present.contains(&entry.0);
                break;
            }
            self.entries.insert(entry.0, entry.1);
        }
        let boots: HashSet<_> = snapshot.nodes.iter().map(|node| node.boot).collect();
        for nodes in [&mut self.old_nodes, &mut self.cordoned] {
            *nodes = nodes.iter().copied().filter(|boot| boots.contains(boot)).take(MAX_NODES).collect();
        }
        self.backends = self.backends.into_iter().take(MAX_BACKENDS).collect();
        self.store(baseline);
        baseline.read_at = Some(now);
    }

    fn store(&self, baseline: &mut Baseline) {
        baseline.table = Some(BASE64_STANDARD.encode(encode(self)));
    }

    pub fn daemon_pools(&self, workload: u32) -> Vec<String> {
        let trouble = self.entries.get(&workload).and_then(|entry| entry.trouble.as_ref());
        trouble.into_iter().flat_map(|trouble| trouble.daemons.keys().cloned()).collect()
    }

    /// The workloads of which no pod and no controller is left to be seen.
    pub fn vanished(&self, snapshot: &Snapshot) -> Vec<Workload> {
        let present: HashSet<_> = snapshot.workloads.iter().map(|workload| workload.id).collect();
        let empty = |(id, entry): (&u32, &Entry)| {
            let (name, runs_once) = entry.trouble.as_ref()?.name.clone()?;
            let shape = if runs_once { Shape::Runs } else { Shape::Replicas };
            Some(Workload { id: *id, name, shape, ..Workload::default() })
        };
        self.entries.iter().filter(|(id, _)| !present.contains(id)).filter_map(empty).collect()
    }
}

fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(value).expect("these types have no length that is unknown")
}

fn change_all(baseline: &mut Baseline, change: impl Fn(u32, &mut Trouble)) {
    if baseline.table.is_some() {
        let mut table = Table::unpack(baseline);
        for (id, entry) in &mut table.entries {
            entry.with_trouble(|_, trouble| change(*id, trouble));
        }
        table.store(baseline);
    }
}

/// From now on, neither a new template nor a failure on old nodes excuses these symptoms' workloads.
pub fn mark_harmed(baseline: &mut Baseline, symptoms: &[&Symptom]) {
    change_all(baseline, |id, trouble| {
        if let Some(symptom) = symptoms.iter().find(|symptom| symptom.origin.workload == Some(id)) {
            trouble.harmed_by.clone_from(&symptom.origin.step);
        }
    });
}

/// All has settled.
pub fn forget_harm(baseline: &mut Baseline) {
    change_all(baseline, |_, trouble| {
        (trouble.harmed_by, trouble.is_doubtful) = (None, false);
        // A replica that is still missing has an excuse, and stays named for it.
        trouble.moved.take_if(|moved| moved.missing == 0);
    });
}

/// After an undo or a retry, only what happens next counts.
pub fn forget_strikes(baseline: &mut Baseline) {
    change_all(baseline, |_, trouble| trouble.strikes.count = 0);
}

pub fn note_retry(baseline: &mut Baseline) {
    change_all(baseline, |_, trouble| trouble.moved.iter_mut().for_each(|moved| moved.is_retried = true));
}
