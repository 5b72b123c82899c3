//! The servers: their flags, their logs, and waiting for them.

use std::fs::{self, File};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use crate::scratch::Scratch;
use crate::{Process, Program, audit, credentials, spawn};

pub const AUDIT_LOG: &str = "audit.log";
const AUDIT_POLICY: &str = "audit-policy.yaml";

/// A start takes seconds, but test machines are often saturated.
const START_TIMEOUT: Duration = Duration::from_mins(2);

pub struct Server {
    program: Program,
    process: Process,
    log: PathBuf,
}

impl Server {
    pub fn etcd(scratch: &Scratch, client: SocketAddr, peer: SocketAddr) -> Result<Self> {
        let flags = [
            "--data-dir=etcd",
            &format!("--listen-client-urls=http://{client}"),
            &format!("--advertise-client-urls=http://{client}"),
            &format!("--listen-peer-urls=http://{peer}"),
            &format!("--initial-advertise-peer-urls=http://{peer}"),
            &format!("--initial-cluster=default=http://{peer}"),
            "--unsafe-no-fsync",
            "--heartbeat-interval=20",
            "--election-timeout=100",
        ];
        Self::start(Program::Etcd, scratch, &flags)
    }

    pub fn api_server(program: Program, scratch: &Scratch, address: SocketAddr, etcd: SocketAddr) -> Result<Self> {
        fs::write(scratch.path(AUDIT_POLICY), audit::POLICY)?;
        let flags = [
            &format!("--bind-address={}", address.ip()),
            &format!("--secure-port={}", address.port()),
            // Without these two it exits on a machine that has no default route.
            &format!("--advertise-address={}", address.ip()),
            "--endpoint-reconciler-type=none",
            &format!("--etcd-servers=http://{etcd}"),
            &format!("--tls-cert-file={}", credentials::CERTIFICATE),
            &format!("--tls-private-key-file={}", credentials::KEY),
            &format!("--token-auth-file={}", credentials::TOKENS),
            "--authorization-mode=RBAC",
            "--service-cluster-ip-range=10.0.0.0/16",
            &format!("--service-account-issuer=https://{address}"),
            &format!("--service-account-key-file={}", credentials::VERIFYING_KEY),
            &format!("--service-account-signing-key-file={}", credentials::SIGNING_KEY),
            "--disable-admission-plugins=ServiceAccount",
            &format!("--audit-policy-file={AUDIT_POLICY}"),
            &format!("--audit-log-path={AUDIT_LOG}"),
            // In megabytes. Rotation would lose entries.
            "--audit-log-maxsize=100000",
        ];
        Self::start(program, scratch, &flags)
    }

    pub fn controller_manager(scratch: &Scratch, kubeconfig: &Path) -> Result<Self> {
        let flags = [
            &format!("--kubeconfig={}", kubeconfig.display()),
            "--controllers=garbage-collector-controller,namespace-controller,clusterrole-aggregation-controller",
            "--leader-elect=false",
            "--secure-port=0",
        ];
        Self::start(Program::ControllerManager, scratch, &flags)
    }

    /// A controller manager with the controllers of workloads, and a scheduler.
    pub fn for_workloads(scratch: &Scratch, kubeconfig: &Path) -> Result<[Self; 2]> {
        let kubeconfig = format!("--kubeconfig={}", kubeconfig.display());
        let common =
            [&*kubeconfig, "--leader-elect=false", "--secure-port=0", "--kube-api-qps=200", "--kube-api-burst=200"];
        let controllers = [
            "deployment",
            "replicaset",
            "statefulset",
            "taint-eviction",
            "daemonset",
            "job",
            "disruption",
            "endpointslice",
            "persistentvolume-binder",
        ];
        let controllers = format!("--controllers={}", controllers.map(|name| format!("{name}-controller")).join(","));
        Ok([
            Self::start(Program::ControllerManager, scratch, &[&common[..], &[&controllers]].concat())?,
            Self::start(Program::Scheduler, scratch, &common)?,
        ])
    }

    fn start(program: Program, scratch: &Scratch, flags: &[&str]) -> Result<Self> {
        let log = scratch.path(&format!("{program:?}.log"));
        let file = File::options().create(true).append(true).open(&log)?;
        let mut command = Command::new(std::path::absolute(program.path()?)?);
        command.args(flags).current_dir(scratch.path("")).stdin(Stdio::null()).stdout(file.try_clone()?).stderr(file);
        Ok(Self { program, process: spawn(command)?, log })
    }

    /// Polls `ready`. If the server exits or takes too long, the error quotes its log.
    pub fn wait_until(&mut self, mut ready: impl FnMut() -> Result<bool>) -> Result<()> {
        let deadline = Instant::now() + START_TIMEOUT;
        while !ready()? {
            if let Some(status) = self.process.try_wait()? {
                bail!("{:?} ended with {status}:\n{}", self.program, self.log_tail()?);
            }
            if Instant::now() > deadline {
                bail!("{:?} is not ready after {START_TIMEOUT:?}:\n{}", self.program, self.log_tail()?);
            }
            thread::sleep(Duration::from_millis(100));
        }
        Ok(())
    }

    pub fn kill(&mut self) -> Result<()> {
        self.process.kill()?;
        self.process.wait()?;
        Ok(())
    }

    fn log_tail(&self) -> Result<String> {
        let log = fs::read_to_string(&self.log)?;
        let lines: Vec<_> = log.lines().collect();
        Ok(lines[lines.len().saturating_sub(20)..].join("\n"))
    }
}
