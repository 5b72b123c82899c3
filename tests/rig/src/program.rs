//! Finding, or else installing, the programs that tests run.

use std::env;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::run;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Program {
    Etcd,
    ApiServer,
    /// 1.31, which still serves an API that 1.32 removes.
    OldApiServer,
    ControllerManager,
    Scheduler,
    Prometheus,
    Kubectl,
    Helm,
    Flux,
}

impl Program {
    /// Looks in `KUBEBUILDER_ASSETS`, on `PATH` and in the cache, which it fills from conda-forge if need be.
    pub fn path(self) -> Result<PathBuf> {
        if self == Self::OldApiServer {
            return self.cached();
        }
        let mut folders = folders_in("KUBEBUILDER_ASSETS");
        if self == Self::Kubectl {
            // The kubectl that came with the server is sure to be within its version skew.
            folders.extend(Self::ApiServer.path()?.parent().map(Path::to_owned));
        }
        folders.extend(folders_in("PATH"));
        let mut candidates = folders.iter().map(|folder| folder.join(self.name()));
        candidates.find(|path| path.is_file() && self.is_recent(path)).map_or_else(|| self.cached(), Ok)
    }

    fn name(self) -> &'static str {
        match self {
            Self::Etcd => "etcd",
            Self::ApiServer | Self::OldApiServer => "kube-apiserver",
            Self::ControllerManager => "kube-controller-manager",
            Self::Scheduler => "kube-scheduler",
            Self::Prometheus => "prometheus",
            Self::Kubectl => "kubectl",
            Self::Helm => "helm",
            Self::Flux => "flux",
        }
    }

    /// The prefix in the cache, and the conda-forge packages that fill it.
    fn source(self) -> (&'static str, &'static [&'static str]) {
        match self {
            Self::Etcd | Self::ApiServer | Self::ControllerManager | Self::Scheduler | Self::Kubectl => {
                ("kubernetes", &["kubernetes-server", "kubernetes-client", "etcd"])
            }
            Self::OldApiServer => ("kubernetes-1.31", &["kubernetes-server=1.31"]),
            Self::Prometheus => ("prometheus", &["prometheus"]),
            Self::Helm | Self::Flux => ("gitops", &["kubernetes-helm>=4", "flux"]),
        }
    }

    /// Helm 3's `--wait` ignores custom resources.
    fn is_recent(self, path: &Path) -> bool {
        let version = || Command::new(path).args(["version", "--short"]).output();
        self != Self::Helm || version().is_ok_and(|output| !output.stdout.starts_with(b"v3."))
    }

    fn cached(self) -> Result<PathBuf> {
        let (prefix, packages) = self.source();
        let prefix = cache()?.join(prefix);
        // Taken before looking, as another test run may be halfway through the install.
        let lock = File::create(prefix.with_extension("lock"))?;
        lock.lock()?;
        let path = prefix.join("bin").join(self.name());
        if !path.is_file() {
            install(&prefix, packages).with_context(|| {
                format!(
                    "{} is missing. Put it on PATH or in the folder that KUBEBUILDER_ASSETS names, or install \
                     micromamba and run: micromamba create -p '{}' -c conda-forge '{}'",
                    self.name(),
                    prefix.display(),
                    packages.join("' '"),
                )
            })?;
            ensure!(path.is_file(), "conda-forge's {} did not provide {}", packages.join(", "), path.display());
        }
        Ok(path)
    }
}

fn folders_in(variable: &str) -> Vec<PathBuf> {
    env::var_os(variable).map(|value| env::split_paths(&value).collect()).unwrap_or_default()
}

fn cache() -> Result<PathBuf> {
    let base = env::var_os("XDG_CACHE_HOME").filter(|value| !value.is_empty()).map(PathBuf::from);
    let base = base.or_else(|| Some(env::home_dir()?.join(".cache"))).context("set HOME or XDG_CACHE_HOME")?;
    let cache = base.join("gke-operator");
    fs::create_dir_all(&cache).with_context(|| format!("cannot create {}", cache.display()))?;
    Ok(cache)
}

fn install(prefix: &Path, packages: &[&str]) -> Result<()> {
    let folders = folders_in("PATH");
    let on_path = |name| folders.iter().map(|folder| folder.join(name)).find(|path| path.is_file());
    let installer = on_path("micromamba").or_else(|| on_path("conda")).context("found neither micromamba nor conda")?;
    eprintln!("Installing {} into {}", packages.join(", "), prefix.display());
    if prefix.exists() {
        // Left by an interrupted install; the installers refuse such a folder.
        fs::remove_dir_all(prefix)?;
    }
    let mut command = Command::new(installer);
    command.args(["create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge", "--prefix"]);
    command.arg(prefix).args(packages);
    run(command, "")?.success().map(drop)
}
