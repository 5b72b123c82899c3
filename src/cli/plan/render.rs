//! Plans as lines of text.

use anstyle::Style;

use super::{
    changes::Change,
    preview::{Outcome, Preview, PreviewStep, Review},
};
use crate::{
    api::{Action, Finding, Impact, Reason, Severity, annotation},
    cli::style::{BOLD, CYAN, GREEN, PLAIN, RED, YELLOW, count, inert, paint},
    settings::display,
    text,
};

const CREATE: char = '+';
const CHANGE: char = '~';
const DESTROY: char = '-';
const PROBLEM: char = '!';
const FINDINGS_SHOWN: usize = 20;

pub struct Line {
    /// In the first column, where Markdown's diff colouring looks.
    sign: char,
    style: Style,
    text: String,
}

impl Line {
    fn new(sign: char, style: Style, indent: usize, text: &str) -> Self {
        Self { sign, style, text: format!("{:indent$}{}", "", inert(text)) }
    }

    pub fn plain(&self) -> String {
        format!("{} {}", self.sign, self.text).trim_end().to_owned()
    }
}

pub fn text(review: &Review) -> String {
    let section = |preview: &Preview| {
        let id = preview.id.as_ref().map(|id| format!(", plan {id}")).unwrap_or_default();
        let title = paint(BOLD, &format!("{}/{}", preview.namespace, preview.name));
        let takes = preview.duration.map(|time| format!("It takes about {}, waits aside.", text::duration(time)));
        let lines = lines(preview, preview.id.as_deref(), takes.as_deref());
        let body: Vec<_> = lines.iter().map(|line| paint(line.style, &line.plain())).collect();
        format!("{title} ({}){id}\n\n{}\n\n", preview.cluster, body.join("\n"))
    };
    let sections = noteworthy(&review.clusters).map(section);
    let warnings = review.warnings.iter().map(|warning| paint(YELLOW, &format!("Warning: {}\n\n", inert(warning))));
    format!("{}{}\n", sections.chain(warnings).collect::<String>(), paint(BOLD, &summary(review)))
}

pub fn noteworthy(previews: &[Preview]) -> impl Iterator<Item = &Preview> {
    previews.iter().filter(|preview| {
        preview.steps.len() + preview.problems.len() + preview.warnings.len() + preview.unmanaged_pools.len() > 0
    })
}

pub fn summary(review: &Review) -> String {
    let previews = &review.clusters;
    let having = |outcome| previews.iter().filter(|preview| preview.outcome == outcome).count();
    let steps = || previews.iter().flat_map(|preview| &preview.steps);
    let warnings = match previews.iter().map(|preview| preview.warnings.len()).sum() {
        0 => String::new(),
        number => format!(" {}.", count(number, "warning")),
    };
    if having(Outcome::Unchanged) == previews.len() {
        if review.outcome != Outcome::Unchanged {
            return format!("Cannot tell what this change deletes, since part of --base cannot be read.{warnings}");
        }
        let aside = if steps().next().is_some() { ", the owner label aside" } else { "" };
        return format!("No changes to {}{aside}.{warnings}", count(previews.len(), "cluster"));
    }
    let marked = |sign| steps().filter(|step| mark(step.status.action).0 == sign).count();
    let outcomes = [
        (Outcome::Changes, "with changes"),
        (Outcome::Unchanged, "unchanged"),
        (Outcome::Stalled, "stalled"),
        (Outcome::Error, "unreadable"),
    ];
    let present = outcomes.into_iter().filter(|(outcome, _)| having(*outcome) > 0);
    let clusters = text::list(present.map(|(outcome, words)| format!("{} {words}", having(outcome))));
    let [create, change, destroy] = [CREATE, CHANGE, DESTROY].map(marked);
    format!("Steps: {create} to create, {change} to change, {destroy} to destroy. Clusters: {clusters}.{warnings}")
}

fn mark(action: Action) -> (char, Style) {
    match action {
        Action::CreateCluster | Action::CreatePool | Action::ReplacePool => (CREATE, GREEN),
        Action::DeleteCluster | Action::DeletePool => (DESTROY, RED),
        _ => (CHANGE, YELLOW),
    }
}

/// They do not name the cluster, so that without their `id` equal plans have equal lines.
pub fn lines(preview: &Preview, id: Option<&str>, remark: Option<&str>) -> Vec<Line> {
    let width = preview.steps.len().to_string().len();
    let steps = preview.steps.iter().zip(1..).flat_map(|(step, number)| step_lines(step, number, width)).collect();
    let problems = preview.problems.iter().map(|problem| {
        let pool = problem.pool.as_ref().map(|pool| format!(" in GkeNodePool {pool}")).unwrap_or_default();
        Line::new(PROBLEM, RED, 0, &format!("{}{pool}: {}", problem.reason, problem.message))
    });
    let any_waits_for = |reason| preview.steps.iter().any(|step| step.waits_for(reason));
    let warning = |warning| Line::new(' ', YELLOW, 0, &format!("Warning: {warning}."));
    let mut notes: Vec<_> = preview.warnings.iter().map(warning).collect();
    if !preview.unmanaged_pools.is_empty() {
        let note = format!(
            "Pools in GKE that the input lacks: {}. If this change removes their manifests, --base shows whether it deletes them.",
            text::list(&preview.unmanaged_pools)
        );
        notes.push(Line::new(' ', CYAN, 0, &note));
    }
    notes.extend(remark.map(|remark| Line::new(' ', PLAIN, 0, remark)));
    if any_waits_for(Reason::Suspended) {
        notes.push(Line::new(' ', CYAN, 0, "Nothing runs while spec.suspend is set."));
    }
    if any_waits_for(Reason::WaitingForApproval) {
        notes.extend(preview.destruction.as_ref().map(|what| Line::new(' ', RED, 0, &format!("This plan {what}."))));
        let how = match id {
            Some(id) => format!("annotate the cluster with {}: {id}", annotation::APPROVE),
            None => format!(
                "give each cluster its plan's id in {}, or run `gke-operator approve` once this is applied",
                annotation::APPROVE
            ),
        };
        notes.push(Line::new(' ', CYAN, 0, &format!("To approve, {how}")));
    }
    let paragraphs: [Vec<_>; 4] = [steps, finding_lines(&preview.findings), problems.collect(), notes];
    let spaced = paragraphs.into_iter().filter(|paragraph| !paragraph.is_empty());
    spaced.flat_map(|paragraph| [Line::new(' ', PLAIN, 0, "")].into_iter().chain(paragraph)).skip(1).collect()
}

fn finding_lines(findings: &[Finding]) -> Vec<Line> {
    let line = |Finding { check, severity, object, message, .. }: &Finding| {
        let (sign, style, verb) = match severity {
            Severity::Blocking => (PROBLEM, RED, "Blocks"),
            Severity::Warning => (' ', YELLOW, "Warns"),
            Severity::Accepted => (' ', PLAIN, "Accepted"),
        };
        Line::new(sign, style, 0, &format!("{verb}: {check} {object}: {message}"))
    };
    let (shown, rest) = findings.split_at(findings.len().min(FINDINGS_SHOWN));
    let more = (!rest.is_empty()).then(|| format!("And {}, which -o json lists.", count(rest.len(), "more finding")));
    shown.iter().map(line).chain(more.map(|more| Line::new(' ', PLAIN, 0, &more))).collect()
}

fn step_lines(step: &PreviewStep, number: usize, width: usize) -> Vec<Line> {
    let (sign, style) = mark(step.status.action);
    let impact = match step.status.impact {
        Impact::None => "",
        Impact::ControlPlane => " [disrupts the control plane]",
        Impact::Nodes => " [disrupts nodes]",
        Impact::Destroy => " [destroys]",
    };
    let indent = width - number.to_string().len();
    let title = Line::new(sign, style, indent, &format!("{number}. {}{impact}", step.summary));
    let detail = |style, text: String| Line::new(' ', style, width + 4, &text);
    let cause = if step.status.action == Action::ReplacePool { " (forces the replacement)" } else { "" };
    let changes = step.changes.iter().flat_map(|Change { path, from, to, removed, added }| {
        if removed.len() + added.len() > 0 {
            let items =
                removed.iter().map(|item| (DESTROY, RED, item)).chain(added.iter().map(|item| (CREATE, GREEN, item)));
            let items = items.map(|(sign, style, item)| Line::new(sign, style, width + 6, &display(item)));
            return [detail(PLAIN, format!("{path}:{cause}"))].into_iter().chain(items).collect();
        }
        let text = match (from, to.as_deref().unwrap_or("(unset)")) {
            (None, to) if matches!(step.status.action, Action::CreateCluster | Action::CreatePool) => to.to_owned(),
            (from, to) => format!("{} -> {to}", from.as_deref().unwrap_or("(unset)")),
        };
        vec![detail(PLAIN, format!("{path}: {text}{cause}"))]
    });
    let warning = step.status.warning.iter().map(|warning| detail(YELLOW, format!("warning: {warning}")));
    let note = step.status.note.iter().map(|note| detail(PLAIN, format!("note: {note}")));
    let waits = step.waits.iter().filter_map(|wait| match wait.reason() {
        // The numbers give the order, and suspension is said once for all steps.
        Reason::WaitingForStep | Reason::Suspended => None,
        Reason::WaitingForApproval => Some(detail(CYAN, "waits for approval".to_owned())),
        _ => Some(detail(CYAN, format!("waits for {}", super::preview::describe(wait)))),
    });
    [title].into_iter().chain(changes).chain(warning).chain(note).chain(waits).collect()
}
