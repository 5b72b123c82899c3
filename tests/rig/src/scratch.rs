//! A temporary folder that is removed even if its owner is never dropped.

use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use anyhow::Result;
use tempfile::TempDir;

/// Statics are not dropped and killed runs drop nothing, yet etcd's files take over 100 MB. So a shell waits on a
/// pipe that closes when this process ends, and then removes the folder.
pub enum Scratch {
    Owned {
        folder: TempDir,
        janitor: Child,
    },
    /// Another process removes it.
    Borrowed(PathBuf),
}

impl Scratch {
    pub fn new() -> Result<Self> {
        let folder = TempDir::with_prefix("gke-rig-")?;
        let janitor = Command::new("sh")
            // The second try is for a server that wrote a last file while dying.
            .args(["-c", r#"read -r _; rm -rf "$0" || { sleep 1; rm -rf "$0"; }"#])
            .arg(folder.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            // Out of reach of Ctrl-C.
            .process_group(0)
            .spawn()?;
        Ok(Self::Owned { folder, janitor })
    }

    pub fn path(&self, name: &str) -> PathBuf {
        match self {
            Self::Owned { folder, .. } => folder.path().join(name),
            Self::Borrowed(folder) => folder.join(name),
        }
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if let Self::Owned { janitor, .. } = self {
            // Waiting closes the pipe first.
            let _ = janitor.wait();
        }
    }
}
