//! Plans as a pull request's comment: a table, and below it each distinct plan, folded.

use std::{cmp::Reverse, collections::HashMap};

use super::{
    preview::{Preview, Review},
    render::{self, Line},
};
use crate::{
    api::{Action, Impact, Reason, Severity},
    cli::style::{count, inert},
    text,
};

/// GitHub takes 65,536 characters. The rest is for what a CI job puts around the text.
const MAX_BYTES: usize = 60_000;
const MAX_TABLE_BYTES: usize = MAX_BYTES / 3;
const MAX_WARNING_BYTES: usize = 4000;
/// A plan is left out rather than cut to less than this.
const MIN_PLAN_BYTES: usize = 2000;
/// For a fold's markup, and the lines that say what was left out.
const OVERHEAD: usize = 400;
const NAMES_A_ROW: usize = 3;
const NAMES_A_PLAN: usize = 100;

/// Clusters with the same plan, which each has under an id of its own.
struct Group<'a> {
    members: Vec<&'a Preview>,
}

pub fn comment(review: &Review) -> String {
    let groups = groups(&review.clusters);
    let mut comment = format!("**{}**\n", render::summary(review));
    if !review.warnings.is_empty() {
        let lines: Vec<_> = review.warnings.iter().map(|warning| format!("! Warning: {}", inert(warning))).collect();
        comment.extend(["\n", &fenced(&lines, MAX_WARNING_BYTES)]);
    }
    if groups.is_empty() {
        return comment;
    }
    comment.push_str("\n| # | Clusters | Change | Takes | Waits for | Look at |\n|---|---|---|---|---|---|\n");
    let rows = groups.iter().zip(1..).map(|(group, number)| group.row(number));
    let listed = fitting(rows, MAX_TABLE_BYTES);
    comment.push_str(&listed.concat());

    let mut shown = 0;
    for group in &groups[..listed.len()] {
        // One long plan must leave some room for the others.
        let room = MAX_BYTES.saturating_sub(comment.len() + OVERHEAD);
        let share = if shown + 1 == groups.len() { room } else { room / 2 };
        let Some(fold) = group.fold(shown + 1, share, groups.len() == 1) else { break };
        comment.push_str(&fold);
        shown += 1;
    }
    if shown < groups.len() {
        let (rows, folds) = (groups.len() - listed.len(), groups.len() - shown);
        let unlisted = if rows == 0 { String::new() } else { format!(", {rows} of them from the table too") };
        let note = format!("Left out to fit a comment: {}{unlisted}. `-o text` shows all.", count(folds, "plan"));
        comment.extend(["\n", &note, "\n"]);
    }
    comment
}

/// Those that most need a reader come first, so that they are never the ones left out.
fn groups(previews: &[Preview]) -> Vec<Group<'_>> {
    let (mut groups, mut positions) = (Vec::new(), HashMap::new());
    for preview in render::noteworthy(previews) {
        let position = *positions.entry(lines(preview, None)).or_insert(groups.len());
        if position == groups.len() {
            groups.push(Group { members: Vec::new() });
        }
        groups[position].members.push(preview);
    }
    groups.sort_by_key(|group| {
        let plan = group.plan();
        Reverse((
            plan.destruction.is_some(),
            !plan.problems.is_empty(),
            plan.warnings.len() + plan.findings.len() > 0,
            plan.outcome,
        ))
    });
    groups
}

fn lines(preview: &Preview, id: Option<&str>) -> Vec<String> {
    render::lines(preview, id, None).iter().map(Line::plain).collect()
}

impl Group<'_> {
    fn plan(&self) -> &Preview {
        self.members[0]
    }

    /// Names have been checked to be plain.
    fn names(&self, most: usize, with_ids: bool) -> String {
        let name = |preview: &&Preview| {
            let id = match &preview.id {
                Some(id) if with_ids => format!(" ({id})"),
                _ => String::new(),
            };
            format!("`{}/{}`{id}", preview.namespace, preview.name)
        };
        let names = text::list(self.members.iter().take(most).map(name));
        if self.members.len() > most { format!("{names} and {} more", self.members.len() - most) } else { names }
    }

    /// It holds only our own words, numbers, versions and names.
    fn row(&self, number: usize) -> String {
        let plan = self.plan();
        let durations = || self.members.iter().filter_map(|member| member.duration);
        let takes = match (durations().min().map(text::duration), durations().max().map(text::duration)) {
            (Some(least), Some(most)) if least != most => format!("{least} to {most}"),
            (least, _) => least.unwrap_or_default(),
        };
        let gates = [
            (Reason::Suspended, "`suspend`"),
            (Reason::Held, "a hold"),
            (Reason::WaitingForApproval, "approval"),
            (Reason::WaitingForWave, "a wave"),
            (Reason::WaitingForWindow, "a window"),
        ];
        let closed = gates.into_iter().filter(|(reason, _)| plan.steps.iter().any(|step| step.waits_for(*reason)));
        let waits = text::list(closed.map(|(_, name)| name));
        format!(
            "| {number} | {} | {} | {takes} | {waits} | {} |\n",
            self.names(NAMES_A_ROW, false),
            gist(plan),
            alerts(plan)
        )
    }

    /// `None` if too little of it would fit.
    fn fold(&self, number: usize, room: usize, is_alone: bool) -> Option<String> {
        let plan = self.plan();
        let (title, names) = match &self.members[..] {
            [only] => (format!("<code>{}/{}</code>", only.namespace, only.name), format!("`{}`", only.cluster)),
            all => (count(all.len(), "cluster"), self.names(NAMES_A_PLAN, true)),
        };
        let only_id = if self.members.len() == 1 { plan.id.as_deref() } else { None };
        let id = only_id.map(|id| format!(", plan <code>{id}</code>")).unwrap_or_default();
        let open = if is_alone || plan.destruction.is_some() { " open" } else { "" };
        let head = format!("\n<details{open}><summary>{number}. {title}{id}</summary>\n\n{names}\n\n");
        let room = room.checked_sub(head.len() + OVERHEAD).filter(|room| *room >= MIN_PLAN_BYTES)?;
        Some(format!("{head}{}\n</details>\n", fenced(&lines(plan, only_id), room)))
    }
}

/// The steps in a few words.
fn gist(plan: &Preview) -> String {
    let having =
        |actions: &'static [Action]| plan.steps.iter().filter(move |step| actions.contains(&step.status.action));
    let pools = |verb: &str, actions| {
        let mut targets: Vec<_> = having(actions).map(|step| &step.status.target).collect();
        targets.sort();
        targets.dedup();
        (!targets.is_empty()).then(|| format!("{verb} {}", count(targets.len(), "pool")))
    };
    let cluster = |words: &str, actions| having(actions).next().map(|_| words.to_owned());
    let version = having(&[Action::UpgradeControlPlane]).filter_map(|step| step.status.to.as_ref()).next_back();
    let parts = [
        cluster("create the cluster", &[Action::CreateCluster]),
        cluster("adopt", &[Action::AdoptCluster]),
        cluster("update the cluster", &[Action::UpdateCluster]),
        version.map(|version| format!("upgrade to {version}")),
        cluster("end the soak", &[Action::CompleteControlPlaneUpgrade, Action::CompletePoolUpgrade]),
        cluster("undo", &[Action::RollBackControlPlane, Action::RollBackPool, Action::CancelPoolUpgrade]),
        pools("create", &[Action::CreatePool, Action::ReplacePool]),
        pools("upgrade", &[Action::UpgradePool]),
        pools("downgrade", &[Action::DowngradePool]),
        pools("update", &[Action::UpdatePool]),
        pools("resize", &[Action::ResizePool]),
        pools("delete", &[Action::DeletePool]),
        cluster("delete the cluster", &[Action::DeleteCluster]),
    ];
    text::non_empty(&text::list(parts.into_iter().flatten())).unwrap_or_else(|| "none".to_owned())
}

fn alerts(plan: &Preview) -> String {
    let mut reasons: Vec<_> = plan.problems.iter().map(|problem| format!("**{}**", problem.reason)).collect();
    reasons.sort();
    reasons.dedup();
    let rolls_nodes = plan.steps.iter().any(|step| step.status.impact == Impact::Nodes);
    let blocking = plan.findings.iter().filter(|finding| finding.severity == Severity::Blocking).count();
    let counted = |number, noun| (number > 0).then(|| count(number, noun));
    let others = [
        plan.destruction.as_ref().map(|_| "**destroys**".to_owned()),
        rolls_nodes.then(|| "rolls nodes".to_owned()),
        counted(
            plan.warnings.len() + plan.steps.iter().filter(|step| step.status.warning.is_some()).count(),
            "warning",
        ),
        counted(blocking, "blocking finding"),
        counted(plan.findings.len() - blocking, "other finding"),
        counted(plan.unmanaged_pools.len(), "unmanaged pool"),
    ];
    text::list(reasons.into_iter().chain(others.into_iter().flatten()))
}

/// The text of users and of GKE stands in a fence that it cannot close.
fn fenced(lines: &[String], room: usize) -> String {
    let longest_run = lines.iter().flat_map(|line| line.split(|c| c != '`')).map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    let shown = fitting(lines.iter().map(|line| format!("{line}\n")), room.saturating_sub(2 * fence.len()));
    let rest = match lines.len() - shown.len() {
        0 => String::new(),
        rest => format!("\nLeft out to fit a comment: {}. `-o text` shows all.\n", count(rest, "line")),
    };
    if shown.is_empty() { rest } else { format!("{fence}diff\n{}{fence}\n{rest}", shown.concat()) }
}

/// As many of the first texts as take no more than `room` bytes together.
fn fitting(texts: impl Iterator<Item = String>, room: usize) -> Vec<String> {
    let within = |used: &mut usize, text: String| {
        *used += text.len();
        (*used <= room).then_some(text)
    };
    texts.scan(0, within).collect()
}
