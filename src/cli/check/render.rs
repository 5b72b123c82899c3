//! Findings for people: text for a terminal, and Markdown for a ticket.

use super::verdict::{Outcome, Verdict};
use crate::{
    api::Severity,
    checks::preflight::Found,
    cli::style::{BOLD, DIM, GREEN, RED, YELLOW, count, inert, paint},
    text,
};

/// Of the findings with one piece of advice. All that blocks needs mending, so more of that is shown.
const MAX_WARNINGS: usize = 20;
const MAX_BLOCKING: usize = 100;

/// The findings of one check that stand together in the ranking.
struct Group<'a>(&'a [Found]);

fn groups(verdict: &Verdict) -> impl Iterator<Item = Group<'_>> {
    verdict.findings.chunk_by(|a, b| (a.severity, a.check) == (b.severity, b.check)).map(Group)
}

impl<'a> Group<'a> {
    fn title(&self) -> String {
        let verb = match self.0[0].severity {
            Severity::Blocking => "Blocks",
            Severity::Warning => "Warns",
            Severity::Accepted => "Accepted",
        };
        format!("{verb}: {} ({})", self.0[0].check, self.0.len())
    }

    /// Each piece of advice, after the objects and facts that it is for, in two columns.
    fn parts(&self) -> impl Iterator<Item = (Vec<String>, &'a str)> {
        let limit = if self.0[0].severity == Severity::Blocking { MAX_BLOCKING } else { MAX_WARNINGS };
        self.0.chunk_by(|a, b| a.advice == b.advice).map(move |alike| {
            let (shown, rest) = alike.split_at(alike.len().min(limit));
            let width = shown.iter().map(|found| found.object.chars().count()).max().unwrap_or(0).min(50);
            let mut lines: Vec<_> =
                shown.iter().map(|found| format!("{:width$}  {}", found.object, found.fact)).collect();
            lines.extend((!rest.is_empty()).then(|| format!("… and {} more, which -o json lists", rest.len())));
            (lines, &*alike[0].advice)
        })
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
    let outcomes = [
        (Outcome::Blocked, "blocked"),
        (Outcome::Error, "not fully read"),
        (Outcome::Clear, "with nothing that blocks"),
    ];
    let counts =
        outcomes.map(|(outcome, words)| (verdicts.iter().filter(|verdict| verdict.outcome == outcome).count(), words));
    let present = counts.into_iter().filter(|(count, _)| *count > 0).map(|(count, words)| format!("{count} {words}"));
    let warnings = verdicts.iter().map(|verdict| verdict.count(Severity::Warning)).sum();
    format!("{}: {}. {}.", count(verdicts.len(), "cluster"), text::list(present), count(warnings, "warning"))
}

pub fn text(verdicts: &[Verdict]) -> String {
    let mut lines = Vec::from_iter((verdicts.len() > 1).then(|| paint(BOLD, &summary(verdicts))));
    let mut follows_a_clean_one = false;
    for verdict in verdicts {
        let is_clean = verdict.error.is_none() && verdict.findings.is_empty();
        let gap = if lines.is_empty() || (is_clean && follows_a_clean_one) { "" } else { "\n" };
        let tally = match [Severity::Blocking, Severity::Warning].map(|severity| verdict.count(severity)) {
            _ if is_clean => paint(GREEN, "nothing found"),
            _ if verdict.error.is_some() => paint(RED, "cannot be read"),
            [blocking, warnings] => format!("{blocking} blocking, {}", count(warnings, "warning")),
        };
        lines.push(format!("{gap}{}: {}: {tally}", paint(BOLD, &inert(&verdict.cluster)), route(verdict)));
        lines.extend(verdict.error.as_ref().map(|error| format!("  {}", inert(error))));
        for group in groups(verdict) {
            let style = match group.0[0].severity {
                Severity::Blocking => RED,
                Severity::Warning => YELLOW,
                Severity::Accepted => DIM,
            };
            lines.push(format!("  {}", paint(style, &group.title())));
            for (objects, advice) in group.parts() {
                lines.extend(objects.iter().map(|line| format!("    {line}")));
                lines.push(format!("    {}", paint(DIM, &format!("→ {}", inert(advice)))));
            }
        }
        follows_a_clean_one = is_clean;
    }
    lines.join("\n") + "\n"
}

/// All text of users and of GKE stands in an indented block, which no line of it can end. Advice may name a user's kind.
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
            lines.push(format!("\n**{}**\n", group.title()));
            for (objects, advice) in group.parts() {
                lines.extend(objects.iter().map(|line| format!("    {line}")));
                lines.push(format!("    → {}", inert(advice)));
            }
        }
    }
    lines.join("\n") + "\n"
}
