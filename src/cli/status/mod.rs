//! `gke-operator status`: what the objects' statuses say, as a tree, as one line a group, or as a page.

mod exposed;
mod page;
mod summary;
mod tree;
mod view;
mod waves;

use std::io::{IsTerminal, Write};

use anyhow::ensure;
use jiff::Timestamp;
use serde_json::json;

use self::view::ClusterView;
use super::{
    fleet::{Fleet, Kinds, Selection, stored::Family},
    kubernetes::Kubernetes,
    style::count,
};
use crate::{model::whole_second, version::Version};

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
    /// Only the clusters that need a person: one of their objects is stalled or not yet seen, something blocks their next upgrade, or a deadline is within 30 days
    #[arg(long, env = "GKE_OPERATOR_PROBLEMS")]
    problems: bool,
    /// List the control planes and pools below this version. For a bulletin, give one for each minor, with commas between
    #[arg(long, env = "GKE_OPERATOR_BELOW", value_name = "VERSION", value_delimiter = ',', value_parser = exposed::parse, conflicts_with_all = ["summary", "problems"])]
    below: Vec<Version>,
    /// The form of the output
    #[arg(short, long, env = "GKE_OPERATOR_OUTPUT", default_value = "text")]
    output: Format,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    // A job may have set GKE_OPERATOR_OUTPUT to this for `plan`.
    #[value(alias = "markdown")]
    Text,
    Json,
    Html,
}

pub async fn execute(args: Args) -> anyhow::Result<()> {
    let is_plain = !args.watch && args.form.summary.is_none() && args.form.below.is_empty();
    ensure!(args.form.output != Format::Html || is_plain, "-o html does not go with --watch, --summary or --below");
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
        let now = whole_second(Timestamp::now());
        let all: Vec<_> = families.iter().map(|family| ClusterView::new(family, now)).collect();
        if !self.below.is_empty() {
            let exposed = exposed::find(&all, &self.below);
            return match self.output {
                Format::Json => format!("{:#}\n", json!({"exposed": exposed})),
                _ if families.is_empty() => format!("There is {}.\n", fleet.nothing()),
                _ => exposed::draw(&exposed, all.len()),
            };
        }
        let waves = waves::of(&all, now);
        let clusters: Vec<_> = all.iter().filter(|cluster| !self.problems || cluster.needs_a_person()).collect();
        let ends = if self.problems { String::new() } else { waves::draw(&waves) };
        let real_waves = if waves.iter().any(|wave| wave.after.is_some()) { &waves[..] } else { &[] };
        match (self.output, self.summary.as_deref()) {
            (Format::Html, _) => page::draw(&clusters, &waves, now),
            (Format::Json, None) => format!("{:#}\n", json!({"clusters": clusters, "waves": real_waves})),
            (Format::Json, Some(label)) => {
                format!("{:#}\n", json!({"groups": summary::groups(&clusters, label), "waves": real_waves}))
            }
            _ if families.is_empty() => format!("There is {}.\n", fleet.nothing()),
            _ if clusters.is_empty() => format!("No problems in {}.\n", count(families.len(), "cluster")),
            (Format::Text, None) => tree::draw(&clusters) + &ends,
            (Format::Text, Some(label)) => summary::draw(&summary::groups(&clusters, label), label) + &ends,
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
