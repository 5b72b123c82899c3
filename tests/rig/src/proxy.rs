//! A TCP relay that can be cut.

use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex};
use std::thread;

use anyhow::Result;

/// A path to a server that a test can take away from one client.
pub struct Proxy {
    address: SocketAddr,
    link: Arc<Link>,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Open,
    Cut,
    Closed,
}

struct Link {
    state: Mutex<State>,
    changed: Condvar,
    bytes: AtomicUsize,
}

impl Proxy {
    pub fn start(upstream: SocketAddr) -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let link =
            Arc::new(Link { state: Mutex::new(State::Open), changed: Condvar::new(), bytes: AtomicUsize::new(0) });
        let proxy = Self { address: listener.local_addr()?, link: link.clone() };
        thread::spawn(move || {
            for client in listener.incoming().flatten().take_while(|_| link.passes()) {
                // With the server down, the client sees its connection close.
                let _ = relay(&client, upstream, &link);
            }
        });
        Ok(proxy)
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub fn url(&self) -> String {
        format!("https://{}", self.address)
    }

    /// How many it has carried, both ways together.
    pub fn bytes(&self) -> usize {
        self.link.bytes.load(Ordering::Relaxed)
    }

    /// Holds back every byte, as a network partition does: requests hang and get no error.
    pub fn cut(&self) {
        self.link.set(State::Cut);
    }

    /// Ends a cut. What was held back arrives late.
    pub fn restore(&self) {
        self.link.set(State::Open);
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.link.set(State::Closed);
        // Wakes the accepting thread so that it ends.
        let _ = TcpStream::connect(self.address);
    }
}

impl Link {
    fn set(&self, state: State) {
        *self.state.lock().unwrap() = state;
        self.changed.notify_all();
    }

    /// Blocks during a cut. False once the proxy is gone.
    fn passes(&self) -> bool {
        *self.changed.wait_while(self.state.lock().unwrap(), |state| *state == State::Cut).unwrap() == State::Open
    }
}

fn relay(client: &TcpStream, upstream: SocketAddr, link: &Arc<Link>) -> io::Result<()> {
    let server = TcpStream::connect(upstream)?;
    for (from, to) in [(client, &server), (&server, client)] {
        to.set_nodelay(true)?;
        let (mut from, mut to, link) = (from.try_clone()?, to.try_clone()?, link.clone());
        thread::spawn(move || {
            let mut buffer = [0; 16 * 1024];
            loop {
                let length = from.read(&mut buffer).unwrap_or(0);
                link.bytes.fetch_add(length, Ordering::Relaxed);
                if !link.passes() || length == 0 || to.write_all(&buffer[..length]).is_err() {
                    return to.shutdown(Shutdown::Both);
                }
            }
        });
    }
    Ok(())
}
