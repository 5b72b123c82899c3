//! Child processes that cannot outlive the test run.

use std::io;
use std::ops::{Deref, DerefMut};
use std::process::{Child, Command};
use std::sync::{LazyLock, mpsc};
use std::thread;

use anyhow::{Context, Result, ensure};

/// A child that is killed when dropped and, on Linux, when this process dies in any way.
#[derive(Debug)]
pub struct Process(Child);

type Request = (Command, mpsc::Sender<io::Result<Child>>);

/// The kernel sends the parent-death signal when the spawning *thread* ends, and every test has a thread of its own.
/// So one thread that never ends does all the spawning.
static SPAWNER: LazyLock<mpsc::Sender<Request>> = LazyLock::new(|| {
    let (sender, requests) = mpsc::channel::<Request>();
    thread::spawn(move || {
        for (mut command, reply) in requests {
            // The caller is blocked on the other end.
            let _ = reply.send(command.spawn());
        }
    });
    sender
});

/// Starts `command` as a [`Process`]. It is safe to call from a short-lived thread.
pub fn spawn(mut command: Command) -> Result<Process> {
    let program = command.get_program().to_owned();
    die_with_parent(&mut command);
    let (reply, child) = mpsc::channel();
    SPAWNER.send((command, reply)).ok().context("the spawner thread has ended")?;
    child.recv()?.map(Process).with_context(|| format!("cannot start {}", program.display()))
}

impl Process {
    /// Asks for a clean stop with SIGTERM, as a kubelet does, and does not wait. `kill` sends SIGKILL.
    pub fn terminate(&mut self) -> Result<()> {
        // Once a child is reaped, its id may belong to a stranger.
        if self.0.try_wait()?.is_none() {
            let sent = Command::new("sh").arg("-c").arg(format!("kill -TERM {}", self.0.id())).status()?;
            ensure!(sent.success(), "cannot signal process {}", self.0.id());
        }
        Ok(())
    }
}

impl Deref for Process {
    type Target = Child;

    fn deref(&self) -> &Child {
        &self.0
    }
}

impl DerefMut for Process {
    fn deref_mut(&mut self) -> &mut Child {
        &mut self.0
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "the signal can only be asked for between fork and exec")]
fn die_with_parent(command: &mut Command) {
    use std::os::unix::process::{CommandExt, parent_id};

    let parent = std::process::id();
    // SAFETY: the hook makes two async-signal-safe system calls and allocates nothing.
    unsafe {
        command.pre_exec(move || {
            if libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL) != 0 {
                return Err(io::Error::last_os_error());
            }
            // The parent may have died before the request took effect.
            if parent_id() == parent { Ok(()) } else { Err(io::ErrorKind::Interrupted.into()) }
        });
    }
}

#[cfg(not(target_os = "linux"))]
fn die_with_parent(_: &mut Command) {}
