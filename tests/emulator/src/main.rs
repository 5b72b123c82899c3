//! Runs the emulator until it is interrupted.

use std::net::SocketAddr;
use std::time::Duration;

use clap::Parser;
use gke_emulator::{Config, Durations, Emulator, TOKEN};

/// Emulates GKE's v1 REST API, and prints its URL.
#[derive(Parser)]
struct Arguments {
    /// The address to listen on
    #[arg(long, default_value = "127.0.0.1:0")]
    bind: SocketAddr,
    /// How long an operation takes, such as 500ms or 2m
    #[arg(long, default_value = "5s", value_parser = duration)]
    operation_duration: Duration,
    /// The bearer token to accept
    #[arg(long, default_value = TOKEN)]
    token: String,
}

fn duration(text: &str) -> Result<Duration, jiff::Error> {
    text.parse::<jiff::SignedDuration>()?.try_into()
}

#[tokio::main]
async fn main() -> std::io::Result<()> {
    let Arguments { bind, operation_duration, token } = Arguments::parse();
    let config = Config { durations: Durations::uniform(operation_duration), token, ..Config::default() };
    let emulator = Emulator::bind(bind, config).await?;
    println!("{}", emulator.url());
    tokio::signal::ctrl_c().await
}
