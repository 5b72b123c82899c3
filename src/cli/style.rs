//! Colours. Write through `anstream::stdout()`, which drops them off a terminal and under NO_COLOR.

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
