//! Colours and tables. Write through `anstream::stdout()`, which drops colours off a terminal and under NO_COLOR.

use anstyle::{AnsiColor, Style};

use crate::text;

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();
pub const RED: Style = AnsiColor::Red.on_default();
pub const CYAN: Style = AnsiColor::Cyan.on_default();

/// Untrusted text on one line, with no control characters, so that it cannot fake a line of our output.
pub fn inert(text: &str) -> String {
    text::clip(text, 4000)
}

pub fn paint(style: Style, text: &str) -> String {
    format!("{style}{text}{style:#}")
}

/// Such as "1 step" and "2 steps".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Columns two spaces apart, under a heading. A cell's text is untrusted.
pub fn table<const N: usize>(heading: [&str; N], rows: impl IntoIterator<Item = [(Style, String); N]>) -> String {
    let cell = |(style, text): (Style, String)| (style, if text.is_empty() { "-".to_owned() } else { inert(&text) });
    let rows: Vec<_> =
        [heading.map(|text| (BOLD, text.to_owned()))].into_iter().chain(rows).map(|row| row.map(cell)).collect();
    let widths: [_; N] = std::array::from_fn(|at| rows.iter().map(|row| row[at].1.chars().count()).max().unwrap_or(0));
    let line = |row: &[(Style, String); N]| {
        let padded = |(at, (style, text)): (usize, &(Style, String))| {
            paint(*style, &format!("{text:0$}", if at + 1 == N { 0 } else { widths[at] }))
        };
        row.iter().enumerate().map(padded).collect::<Vec<_>>().join("  ") + "\n"
    };
    rows.iter().map(line).collect()
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    // A job may have set GKE_OPERATOR_OUTPUT to this for `plan`.
    #[value(alias = "markdown")]
    Text,
    Json,
}

/// For the commands whose output goes into a pull request or a ticket.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum ReportFormat {
    Text,
    Json,
    Markdown,
}
