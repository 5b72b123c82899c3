//! Findings for people: text for a terminal, and Markdown for a ticket.

use super::verdict::{Outcome, Verdict};
use crate::{
    api::Severity,
    checks::preflight::Found,
    cli::style::{BOLD, DIM, GREEN, RED, YELLOW, count, inert, paint},
    text,
};

/// Of one group. All that blocks needs mending, so more of that is shown.
const MAX_WARNINGS: usize = 10;
const MAX_BLOCKING: usize = 100;

struct Group<'a> {
    first: &'a Found,
    size: usize,
    /// Objects and their facts, in two columns.
    lines: Vec<String>,
}

fn groups(verdict: &Verdict) -> impl Iterator<Item = Group<'_>> {
    let alike = verdict.findings.chunk_by(|a, b| (a.severity, a.check, a.advice) == (b.severity, b.check, b.advice));
    alike.map(|group| {
        let limit = if group[0].severity == Severity::Blocking { MAX_BLOCKING } else { MAX_WARNINGS };
        let (shown, rest) = group.split_at(group.len().min(limit));
        let width = shown.iter().map(|found| found.object.chars().count()).max().unwrap_or(0).min(50);
        let mut lines: Vec<_> = shown.iter().map(|found| format!("{:width$}  {}", found.object, found.fact)).collect();
        lines.extend((!rest.is_empty()).then(|| format!("… and {} more, which -o json lists", rest.len())));
        Group { first: &group[0], size: group.len(), lines }
    })
}

impl Group<'_> {
    fn title(&self) -> String {
        let verb = if self.first.severity == Severity::Blocking { "Blocks" } else { "Warns" };
        format!("{verb}: {} ({})", self.first.check, self.size)
    }
}

fn route(verdict: &Verdict) -> String {
    match (&verdict.from, &verdict.to) {
        (Some(from), Some(to)) => format!("{from} to {to}"),
        (Some(from), None) => format!("a roll of every pool at {from}"),
        (None, _) => "not checked".to_owned(),
    }
}

fn summary(verdicts: &[Verdict]) -> String {
    let outcomes =
        [(Outcome::Blocked, "blocked"), (Outcome::Error, "unreadable"), (Outcome::Clear, "with nothing that blocks")];
    let counts =
        outcomes.map(|(outcome, words)| (verdicts.iter().filter(|verdict| verdict.outcome == outcome).count(), words));
    let present = counts.into_iter().filter(|(count, _)| *count > 0).map(|(count, words)| format!("{count} {words}"));
    let warnings = verdicts.iter().map(|verdict| verdict.count(Severity::Warning)).sum();
    format!("{}: {}. {}.", count(verdicts.len(), "cluster"), text::list(present), count(warnings, "warning"))
}

pub fn text(verdicts: &[Verdict]) -> String {
    let mut lines = vec![paint(BOLD, &summary(verdicts))];
    for verdict in verdicts {
        lines.push(format!("\n{}: {}", paint(BOLD, &inert(&verdict.cluster)), route(verdict)));
        lines.extend(verdict.error.as_ref().map(|error| paint(RED, &format!("\n  Cannot be read: {}", inert(error)))));
        if verdict.error.is_none() && verdict.findings.is_empty() {
            lines.push(paint(GREEN, "\n  Nothing found."));
        }
        for group in groups(verdict) {
            let style = if group.first.severity == Severity::Blocking { RED } else { YELLOW };
            lines.push(format!("\n  {}", paint(style, &group.title())));
            lines.extend(group.lines.iter().map(|line| format!("    {line}")));
            lines.push(format!("    {}", paint(DIM, &format!("→ {}", group.first.advice))));
        }
    }
    lines.join("\n") + "\n"
}

/// All text of users and of GKE stands in an indented block, which no line of it can end.
pub fn markdown(verdicts: &[Verdict]) -> String {
    let name = |verdict: &Verdict| format!("`{}`", inert(&verdict.cluster).replace(['`', '|'], " "));
    let mut lines =
        vec![format!("**{}**\n\n| Cluster | Upgrade | Blocks | Warns |\n|---|---|---|---|", summary(verdicts))];
    for verdict in verdicts {
        let [blocks, warns] =
            [Severity::Blocking, Severity::Warning].map(|severity| match (verdict.count(severity), &verdict.error) {
                (count, None) => count.to_string(),
                (0, Some(_)) => "unknown".to_owned(),
                (count, Some(_)) => format!("{count} or more"),
            });
        lines.push(format!("| {} | {} | {blocks} | {warns} |", name(verdict), route(verdict)));
    }
    for verdict in verdicts.iter().filter(|verdict| verdict.error.is_some() || !verdict.findings.is_empty()) {
        lines.push(format!("\n### {}", name(verdict)));
        lines.extend(verdict.error.as_ref().map(|error| format!("\n**Cannot be read.**\n\n    {}", inert(error))));
        for group in groups(verdict) {
            lines.push(format!("\n**{}.** {}\n", group.title(), group.first.advice));
            lines.extend(group.lines.iter().map(|line| format!("    {line}")));
        }
    }
    lines.join("\n") + "\n"
}
