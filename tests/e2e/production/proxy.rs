//! Every client goes through `HTTPS_PROXY`, or round it for `NO_PROXY`, and none repeats its password.

use std::sync::{Arc, Mutex};

use gke_emulator::Grant;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
};

use super::Files;
use crate::harness::{Operator, PROJECT, RUNTIME, Scene, family};

const LOGIN: &str = "user:hunter2";

/// A forward proxy for loopback. It keeps the head of each connection's first request, in lower case.
struct Proxy {
    address: String,
    heads: Arc<Mutex<Vec<String>>>,
}

impl Proxy {
    fn start() -> Self {
        let listener = RUNTIME.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let proxy = Self { address: listener.local_addr().unwrap().to_string(), heads: Arc::default() };
        let heads = proxy.heads.clone();
        RUNTIME.spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(forward(client, heads.clone()));
            }
        });
        proxy
    }

    /// Whether a request with this text came, with the password.
    fn saw(&self, text: &str) -> bool {
        let heads = self.heads.lock().unwrap();
        heads.iter().any(|head| head.contains(text) && head.contains("proxy-authorization: basic dxnlcjpodw50zxiy"))
    }
}

async fn forward(mut client: TcpStream, heads: Arc<Mutex<Vec<String>>>) -> std::io::Result<()> {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        head.push(client.read_u8().await?.into());
    }
    heads.lock().unwrap().push(head.to_lowercase());
    let target = head.split(' ').nth(1).unwrap().trim_start_matches("http://").split('/').next().unwrap();
    assert!(target.starts_with("127.0.0.1:"), "{target}");
    let mut server = TcpStream::connect(target).await?;
    if head.starts_with("CONNECT") {
        client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;
    } else {
        let head = head.replacen(&format!("http://{target}"), "", 1).replacen("\r\n", "\r\nconnection: close\r\n", 1);
        server.write_all(head.as_bytes()).await?;
    }
    tokio::io::copy_bidirectional(&mut client, &mut server).await.map(drop)
}

#[test]
fn the_operator_reaches_kubernetes_gke_and_the_login_through_a_proxy() {
    let (scene, proxy, files) = (Scene::new(), Proxy::start(), Files::new());
    let key = files.write("key.json", scene.emulator.service_account_key(Grant::to("keyed")).to_string());
    let url = format!("http://{LOGIN}@{}", proxy.address);
    let operator = Operator::start(&scene, |command| {
        command.args(["--namespace", &scene.namespace]).env("RUST_LOG", "debug");
        command.env("HTTPS_PROXY", &url).env("HTTP_PROXY", &url).env_remove("NO_PROXY");
        command.env_remove("GOOGLE_OAUTH_ACCESS_TOKEN").env("GOOGLE_APPLICATION_CREDENTIALS", key);
    });
    scene.converge(&family("1.33", &["a"], "Orphan"));
    assert!(
        proxy.saw("connect 127.0.0.1:") && proxy.saw("token http/1.1") && proxy.saw(&format!("/projects/{PROJECT}/"))
    );
    assert!(!operator.log().concat().contains("hunter2"));
}

#[test]
fn a_command_takes_the_variables_as_people_write_them_and_never_prints_the_password() {
    let scene = Scene::new();
    let closed = gke_rig::Port::reserve().unwrap();
    let status = |proxy: String, exceptions: &str| {
        let mut command = scene.command();
        command.args(["status", "-n", &scene.namespace]).env("HTTPS_PROXY", proxy).env("NO_PROXY", exceptions);
        let output = gke_rig::run(command, "").unwrap();
        assert!(!format!("{output:?}").contains("hunter2"), "{output:?}");
        output
    };
    let proxy = Proxy::start();
    status(format!("{LOGIN}@{}", proxy.address), "example.com,").success().unwrap();
    assert!(proxy.saw("connect"));

    let dead = format!("http://{LOGIN}@{}", closed.address());
    assert!(!status(dead.clone(), "").status.success());
    for exceptions in ["127.0.0.1", ",example.com, 127.0.0.0/8,", "example.com,*"] {
        status(dead.clone(), exceptions).success().unwrap();
    }
    assert!(status(format!("ftp://{LOGIN}@{}", closed.address()), "").stderr.contains("must begin with http://"));
}
