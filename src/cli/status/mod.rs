//! `gke-operator status`: what the objects' statuses say, as a tree or as one line a group.

mod summary;
mod tree;
mod view;

use std::io::{IsTerminal, Write};

use anyhow::ensure;
use serde_json::json;

use self::view::ClusterView;
use super::{
    fleet::{Fleet, Kinds, Selection, stored::Family},
    kubernetes::Kubernetes,
    style::{Format, count},
};

const CLEAR_SCREEN: &str = "\x1b[H\x1b[2J";

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    form: Form,
    /// Draw it again whenever it changes
    #[arg(short, long, env = "GKE_OPERATOR_WATCH")]
    watch: bool,
    #[command(flatten)]
    kubernetes: Kubernetes,
}

#[derive(clap::Args)]
struct Form {
    /// One line for each value of this label, or with none for each namespace
    #[arg(long, env = "GKE_OPERATOR_SUMMARY", value_name = "LABEL", num_args = 0..=1, default_missing_value = "")]
    summary: Option<String>,
    /// Only the clusters that need a person: one of their objects is stalled, or a finding blocks them
    #[arg(long, env = "GKE_OPERATOR_PROBLEMS")]
    problems: bool,
    /// The form of the output
    #[arg(short, long, env = "GKE_OPERATOR_OUTPUT", default_value = "text")]
    output: Format,
}

pub async fn execute(args: Args) -> anyhow::Result<()> {
    let fleet = Fleet::connect(args.selection, &args.kubernetes).await?;
    let (mut watch, mut shown) = (fleet.watch(Kinds::ClustersAndPools), None);
    loop {
        let families = watch.next().await?;
        ensure!(args.watch || !(families.is_empty() && fleet.is_named()), "there is {}", fleet.nothing());
        let frame = args.form.draw(&fleet, &families);
        if shown.as_ref() != Some(&frame) {
            if args.watch && args.form.output == Format::Text {
                separate_frames(shown.is_none())?;
            }
            anstream::stdout().write_all(frame.as_bytes())?;
        }
        if !args.watch {
            return Ok(());
        }
        shown = Some(frame);
    }
}

impl Form {
    fn draw(&self, fleet: &Fleet, families: &[Family]) -> String {
        let mut clusters: Vec<_> = families.iter().map(ClusterView::new).collect();
        clusters.retain(|cluster| !self.problems || cluster.needs_a_person());
        match (self.output, self.summary.as_deref()) {
            (Format::Json, None) => format!("{:#}\n", json!({"clusters": clusters})),
            (Format::Json, Some(label)) => format!("{:#}\n", json!({"groups": summary::groups(&clusters, label)})),
            _ if families.is_empty() => format!("There is {}.\n", fleet.nothing()),
            _ if clusters.is_empty() => format!("No problems in {}.\n", count(families.len(), "cluster")),
            (Format::Text, None) => tree::draw(&clusters),
            (Format::Text, Some(label)) => summary::draw(&summary::groups(&clusters, label), label),
        }
    }
}

/// A terminal shows the latest frame; a pipe gets them all, with a rule between.
fn separate_frames(is_first: bool) -> std::io::Result<()> {
    let mut raw = std::io::stdout();
    if raw.is_terminal() {
        write!(raw, "{CLEAR_SCREEN}")?;
    } else if !is_first {
        writeln!(raw, "---")?;
    }
    Ok(())
}
