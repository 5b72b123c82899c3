//! The result of one check.

use crate::cli::style::{CYAN, DIM, GREEN, RED, YELLOW, inert, paint};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Ok,
    Skipped,
    /// Only some specs will fail.
    Warning,
    Fault,
}

pub struct Diagnosis {
    pub verdict: Verdict,
    text: String,
    /// The commands that mend it.
    remedy: Vec<String>,
}

impl Diagnosis {
    pub fn new(verdict: Verdict, text: impl Into<String>) -> Self {
        Self { verdict, text: text.into(), remedy: Vec::new() }
    }

    pub fn mended_by(self, commands: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { remedy: commands.into_iter().map(Into::into).collect(), ..self }
    }

    pub fn draw(&self) -> String {
        let (style, word) = match self.verdict {
            Verdict::Ok => (GREEN, "ok"),
            Verdict::Skipped => (DIM, "skipped"),
            Verdict::Warning => (YELLOW, "warning"),
            Verdict::Fault => (RED, "FAULT"),
        };
        let remedy = self.remedy.iter().map(|command| format!("{:11}{}\n", "", paint(CYAN, &inert(command))));
        [format!("{}  {}\n", paint(style, &format!("{word:7}")), inert(&self.text))].into_iter().chain(remedy).collect()
    }
}
