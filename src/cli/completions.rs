//! `gke-operator completions`.

use std::io::Write;

use clap_complete::Shell;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// The shell that will read the script
    shell: Shell,
}

/// `program` is the name that people type.
pub fn execute(args: &Args, mut command: clap::Command, program: &str) -> anyhow::Result<()> {
    // The library panics if it cannot write, as when the reader has gone.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, program, &mut script);
    // For Bash, it spells a hyphen in the program's name in two ways, and then completes nothing after a subcommand.
    let script = String::from_utf8(script)?.replace(&program.replace('-', "__subcmd__"), &program.replace('-', "__"));
    Ok(std::io::stdout().write_all(script.as_bytes())?)
}
