//! Running a command to its end.

use std::io::{self, Write};
use std::process::{Command, ExitStatus, Stdio};
use std::thread;

use anyhow::{Context, Result, ensure};

use crate::spawn;

/// What a finished command left behind.
#[derive(Debug)]
pub struct Output {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    /// Standard output if the command succeeded, else an error that quotes it.
    pub fn success(self) -> Result<String> {
        ensure!(self.status.success(), "{}\n{}{}", self.status, self.stdout, self.stderr);
        Ok(self.stdout)
    }
}

/// Runs `command` on `stdin`. A failing exit status is an [`Output`] like any other.
pub fn run(mut command: Command, stdin: &str) -> Result<Output> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut process = spawn(command)?;
    let mut input = process.stdin.take().context("no stdin")?;
    let stdout = process.stdout.take().context("no stdout")?;
    let stderr = process.stderr.take().context("no stderr")?;
    thread::scope(|scope| {
        // A command may exit without reading its input; its status tells the rest.
        scope.spawn(move || input.write_all(stdin.as_bytes()));
        let stderr = scope.spawn(|| io::read_to_string(stderr));
        let stdout = io::read_to_string(stdout)?;
        let stderr = stderr.join().expect("reading a pipe does not panic")?;
        Ok(Output { status: process.wait()?, stdout, stderr })
    })
}
