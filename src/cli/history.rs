//! `gke-operator history`: the clusters' `status.history` as one list.

use std::{cmp::Reverse, io::Write, time::Duration};

use anstyle::Style;
use anyhow::ensure;
use jiff::Timestamp;
use serde::Serialize;
use serde_json::json;

use super::{
    fleet::{Fleet, Kinds, Selection},
    google::duration,
    kubernetes::Kubernetes,
    style::{CYAN, Format, GREEN, PLAIN, RED, YELLOW, count, inert, table},
};
use crate::{
    api::{HistoryEntry, StepResult},
    text,
};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    /// Only the steps that were still running this long ago, or began later, such as 48h
    #[arg(long, env = "GKE_OPERATOR_SINCE", value_name = "DURATION", value_parser = duration)]
    since: Option<Duration>,
    /// The form of the output
    #[arg(short, long, env = "GKE_OPERATOR_OUTPUT", default_value = "text")]
    output: Format,
    #[command(flatten)]
    kubernetes: Kubernetes,
}

#[derive(Serialize)]
struct Step<'a> {
    namespace: &'a str,
    name: &'a str,
    #[serde(flatten)]
    entry: &'a HistoryEntry,
}

pub async fn execute(args: Args) -> anyhow::Result<()> {
    let fleet = Fleet::connect(args.selection, &args.kubernetes).await?;
    let families = fleet.read(Kinds::Clusters).await?;
    ensure!(!(families.is_empty() && fleet.is_named()), "there is {}", fleet.nothing());
    let mut steps = Vec::new();
    for (family, cluster) in families.iter().filter_map(|family| Some((family, family.cluster.as_ref()?))) {
        if let Some(error) = &cluster.undecodable {
            eprintln!("warning: cannot decode the status of {}: {}", family.key(), inert(error));
        }
        let step = |entry| Step { namespace: &family.namespace, name: &family.name, entry };
        steps.extend(cluster.status.history.iter().map(step));
    }
    let earliest = args.since.map(|since| Timestamp::now() - since);
    steps.retain(|Step { entry, .. }| {
        matches!(entry.result, StepResult::Running | StepResult::Paused)
            || entry.end_time.or(entry.start_time) >= earliest
    });
    steps.sort_by_key(|step| Reverse(step.entry.start_time.or(step.entry.end_time)));

    let heading = ["STARTED", "TOOK", "CLUSTER", "ACTION", "POOL", "RESULT", "BY", "CHANGE"];
    let output = match args.output {
        Format::Json => format!("{:#}\n", json!({"history": steps})),
        Format::Text if families.is_empty() => format!("There is {}.\n", fleet.nothing()),
        Format::Text if steps.is_empty() => format!("No steps on record for {}.\n", count(families.len(), "cluster")),
        Format::Text => table(heading, steps.iter().map(row)),
    };
    Ok(anstream::stdout().write_all(output.as_bytes())?)
}

fn row(Step { namespace, name, entry }: &Step) -> [(Style, String); 8] {
    let took = entry.start_time.zip(entry.end_time).map(|(start, end)| text::duration(end.duration_since(start)));
    let style = match entry.result {
        StepResult::Running | StepResult::Paused => CYAN,
        StepResult::Succeeded => GREEN,
        StepResult::Failed | StepResult::Refused | StepResult::Harmful => RED,
        StepResult::Cancelled | StepResult::Unknown => YELLOW,
    };
    [
        (PLAIN, entry.start_time.map(|time| time.strftime("%FT%RZ").to_string()).unwrap_or_default()),
        (PLAIN, took.unwrap_or_default()),
        (PLAIN, format!("{namespace}/{name}")),
        (PLAIN, format!("{:?}", entry.action)),
        (PLAIN, entry.target.strip_prefix("nodePool/").unwrap_or_default().to_owned()),
        (style, format!("{:?}", entry.result)),
        (PLAIN, started_by(entry)),
        (PLAIN, remarks(entry)),
    ]
}

pub(super) fn started_by(entry: &HistoryEntry) -> String {
    json!(entry.started_by).as_str().unwrap_or_default().to_owned()
}

/// What changed, who allowed it, and how it went.
pub(super) fn remarks(entry: &HistoryEntry) -> String {
    let sides: Vec<_> = [&entry.from, &entry.to].into_iter().flatten().map(|side| text::clip(side, 80)).collect();
    let accepted = text::non_empty(&text::list(&entry.accepted_findings));
    let origin = entry.order_source.map(|source| format!(" {}", source.describe(entry.approved_by.as_deref())));
    let remarks = [
        text::non_empty(&sides.join(" -> ")),
        match (&entry.approval, origin) {
            (Some(approval), origin) => Some(format!("approved as {approval}{}", origin.unwrap_or_default())),
            (None, origin) => origin.map(|origin| format!("ordered{origin}")),
        },
        entry.passed_gates.first().map(|first| {
            let by = first.by.as_ref().map(|name| format!(" by {name}")).unwrap_or_default();
            format!("{}{by} passed {}", first.order, text::list(entry.passed_gates.iter().map(|gate| gate.reason)))
        }),
        entry.verification.map(|verdict| format!("verification: {verdict:?}")),
        accepted.map(|findings| format!("accepted {}", text::clip(&findings, 200))),
        entry.message.as_ref().map(|message| text::clip(message, 200)),
    ];
    remarks.into_iter().flatten().collect::<Vec<_>>().join("; ")
}
