//! Plans for people: text for a terminal, and Markdown for a pull request.

use anstyle::Style;

use super::{
    changes::Change,
    preview::{Outcome, Preview, PreviewStep},
};
use crate::{
    api::{Action, Impact, Reason, annotation},
    cli::style::{BOLD, CYAN, GREEN, PLAIN, RED, YELLOW, count, inert, paint},
    text,
};

const CREATE: char = '+';
const CHANGE: char = '~';
const DESTROY: char = '-';
const PROBLEM: char = '!';

struct Line {
    /// In the first column, where Markdown's diff colouring looks.
    sign: char,
    style: Style,
    text: String,
}

impl Line {
    fn new(sign: char, style: Style, indent: usize, text: &str) -> Self {
        Self { sign, style, text: format!("{:indent$}{}", "", inert(text)) }
    }

    fn plain(&self) -> String {
        format!("{} {}", self.sign, self.text).trim_end().to_owned()
    }
}

pub fn text(previews: &[Preview]) -> String {
    let section = |preview: &Preview| {
        let id = preview.id.as_ref().map(|id| format!(", plan {id}")).unwrap_or_default();
        let title = paint(BOLD, &format!("{}/{}", preview.namespace, preview.name));
        let body: Vec<_> = lines(preview).iter().map(|line| paint(line.style, &line.plain())).collect();
        format!("{title} ({}){id}\n\n{}\n\n", preview.cluster, body.join("\n"))
    };
    let sections: Vec<_> = noteworthy(previews).map(section).collect();
    format!("{}{}\n", sections.concat(), paint(BOLD, &summary(previews)))
}

/// Names have been checked to be plain. All other text of users and of GKE stands in a fence that it cannot close.
pub fn markdown(previews: &[Preview]) -> String {
    let section = |preview: &Preview| {
        let id = preview.id.as_ref().map(|id| format!(", plan `{id}`")).unwrap_or_default();
        let body = lines(preview).iter().map(Line::plain).collect::<Vec<_>>().join("\n");
        let longest_run = body.split(|c| c != '`').map(str::len).max().unwrap_or(0);
        let fence = "`".repeat(longest_run.max(2) + 1);
        let Preview { namespace, name, cluster, .. } = preview;
        format!("\n### `{namespace}/{name}`\n\n`{cluster}`{id}\n\n{fence}diff\n{body}\n{fence}\n")
    };
    let sections: Vec<_> = noteworthy(previews).map(section).collect();
    format!("**{}**\n{}", summary(previews), sections.concat())
}

fn noteworthy(previews: &[Preview]) -> impl Iterator<Item = &Preview> {
    previews
        .iter()
        .filter(|preview| !(preview.steps.is_empty() && preview.problems.is_empty() && preview.warnings.is_empty()))
}

fn summary(previews: &[Preview]) -> String {
    let having = |outcome| previews.iter().filter(|preview| preview.outcome == outcome).count();
    let steps = || previews.iter().flat_map(|preview| &preview.steps);
    if having(Outcome::Unchanged) == previews.len() {
        let aside = if steps().next().is_some() { ", the owner label aside" } else { "" };
        return format!("No changes to {}{aside}.", count(previews.len(), "cluster"));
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
    format!("Steps: {create} to create, {change} to change, {destroy} to destroy. Clusters: {clusters}.")
}

fn mark(action: Action) -> (char, Style) {
    match action {
        Action::CreateCluster | Action::CreatePool | Action::ReplacePool => (CREATE, GREEN),
        Action::DeleteCluster | Action::DeletePool => (DESTROY, RED),
        _ => (CHANGE, YELLOW),
    }
}

fn lines(preview: &Preview) -> Vec<Line> {
    let width = preview.steps.len().to_string().len();
    let steps = preview.steps.iter().zip(1..).flat_map(|(step, number)| step_lines(step, number, width)).collect();
    let problems = preview.problems.iter().map(|problem| {
        let pool = problem.pool.as_ref().map(|pool| format!(" in GkeNodePool {pool}")).unwrap_or_default();
        Line::new(PROBLEM, RED, 0, &format!("{}{pool}: {}", problem.reason, problem.message))
    });
    let any_waits_for = |reason| preview.steps.iter().any(|step| step.waits_for(reason));
    let warning = |warning| Line::new(' ', YELLOW, 0, &format!("Warning: {warning}."));
    let mut notes: Vec<_> = preview.warnings.iter().map(warning).collect();
    if any_waits_for(Reason::Suspended) {
        notes.push(Line::new(' ', CYAN, 0, "Nothing runs while spec.suspend is set."));
    }
    if let Some(id) = preview.id.as_ref().filter(|_| any_waits_for(Reason::WaitingForApproval)) {
        notes.extend(preview.destruction.as_ref().map(|what| Line::new(' ', RED, 0, &format!("This plan {what}."))));
        notes.push(Line::new(
            ' ',
            CYAN,
            0,
            &format!("To approve, annotate the cluster with {}: {id}", annotation::APPROVE),
        ));
    }
    let paragraphs: [Vec<_>; 3] = [steps, problems.collect(), notes];
    let spaced = paragraphs.into_iter().filter(|paragraph| !paragraph.is_empty());
    spaced.flat_map(|paragraph| [Line::new(' ', PLAIN, 0, "")].into_iter().chain(paragraph)).skip(1).collect()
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
    let changes = step.changes.iter().map(|Change { path, from, to }| {
        let text = match (from, to.as_deref().unwrap_or("(unset)")) {
            (None, to) if matches!(step.status.action, Action::CreateCluster | Action::CreatePool) => to.to_owned(),
            (from, to) => format!("{} -> {to}", from.as_deref().unwrap_or("(unset)")),
        };
        detail(PLAIN, format!("{path}: {text}{cause}"))
    });
    let warning = step.status.warning.iter().map(|warning| detail(YELLOW, format!("warning: {warning}")));
    let note = step.status.note.iter().map(|note| detail(PLAIN, format!("note: {note}")));
    let waits = step.waits.iter().filter_map(|wait| match wait.reason {
        // The numbers give the order, and suspension is said once for all steps.
        Reason::WaitingForStep | Reason::Suspended => None,
        Reason::WaitingForApproval => Some(detail(CYAN, "waits for approval".to_owned())),
        _ => Some(detail(CYAN, format!("waits for {}", wait.what))),
    });
    [title].into_iter().chain(changes).chain(warning).chain(note).chain(waits).collect()
}
