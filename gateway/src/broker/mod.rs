//! The broker: the jail's only way out. It ends TLS, judges each request, and adds the real credential.
//!
//! It listens on no port. Its connections are the far ends of the sockets that the warden gives the jail.

mod exchange;
mod reply;
mod tls;
mod tunnel;
pub mod upstream;

pub use tls::Authority;

use crate::error::{Context, Result};
use crate::login::Login;
use extrev_policy::delivery::Unsent;
use extrev_policy::egress::{Refused, Rules, ToolResult, VendorFault};
use extrev_policy::secrets::{Redactor, Tally};
use std::collections::{BTreeMap, BTreeSet};
use std::net::TcpStream;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};
use std::thread::JoinHandle;
use std::time::Instant;
use tokio::sync::Semaphore;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

const MAX_CONNECTIONS: usize = 64;
/// Request bodies held in memory at once.
const MAX_BODIES: usize = 4;

#[derive(Clone, Copy, Debug)]
pub struct Budget {
    pub requests: u64,
    /// In each direction.
    pub bytes: u64,
}

/// What passed through, for the receipt and for judging the run.
#[derive(Clone, Debug, Default)]
pub struct Seen {
    pub hosts: BTreeSet<String>,
    pub requests: u64,
    pub bytes_sent: u64,
    pub bytes_received: u64,
    pub refused: BTreeMap<Refused, u64>,
    /// A conversation is sent again with every turn, so this is the most of each kind in any one request.
    pub redacted: Tally,
    pub model: String,
    pub tool_results: Vec<ToolResult>,
    /// How the latest call to the model failed, if it did.
    pub fault: Option<VendorFault>,
    pub last_activity: Option<Instant>,
    /// The lines of the prompt that have stood in no request which the vendor took.
    pub unsent: Unsent,
    /// The tool results of the first request, which belong to an earlier run of a continued conversation.
    inherited: Option<BTreeSet<String>>,
    /// Where a ChatGPT workspace's data must go, if the vendor named a region.
    regional_host: Option<String>,
}

/// What every connection of one run shares.
struct Shared {
    rules: Rules,
    budget: Budget,
    login: Arc<Login>,
    redactor: Arc<Redactor>,
    authority: Authority,
    client: OnceLock<Result<reqwest::Client>>,
    bodies: Semaphore,
    seen: Mutex<Seen>,
}

impl Shared {
    fn seen(&self) -> MutexGuard<'_, Seen> {
        self.seen
            .lock()
            .unwrap_or_else(|poisoned| poisoned.into_inner())
    }

    fn client(&self) -> &Result<reqwest::Client> {
        let local = self
            .login
            .endpoint
            .as_ref()
            .is_some_and(crate::login::is_loopback);
        self.client.get_or_init(|| upstream::client(local))
    }
}

pub struct Broker {
    shared: Arc<Shared>,
    server: Option<(UnboundedSender<TcpStream>, JoinHandle<()>)>,
}

impl Broker {
    pub fn new(
        rules: Rules,
        budget: Budget,
        login: Arc<Login>,
        redactor: Arc<Redactor>,
        authority: Authority,
    ) -> Self {
        let (client, bodies, seen) = (
            OnceLock::new(),
            Semaphore::new(MAX_BODIES),
            Mutex::default(),
        );
        Self {
            shared: Arc::new(Shared {
                rules,
                budget,
                login,
                redactor,
                authority,
                client,
                bodies,
                seen,
            }),
            server: None,
        }
    }

    /// Names the lines that must reach the model.
    pub fn expect(&self, prompt: Unsent) {
        self.seen().unsent = prompt;
    }

    /// Starts the broker's thread, which first loads the system's certificates. Call it while the CLI starts up.
    pub fn start(&mut self) -> Result<&UnboundedSender<TcpStream>> {
        let server = match self.server.take() {
            Some(server) => server,
            None => {
                let runtime = tokio::runtime::Builder::new_current_thread()
                    .enable_all()
                    .build()
                    .step("start the broker")?;
                let (shared, (sender, sockets)) = (self.shared.clone(), unbounded_channel());
                // Dropping the runtime waits for a refresh that is under way, so a spent token's successor is saved.
                (
                    sender,
                    std::thread::spawn(move || runtime.block_on(accept(shared, sockets))),
                )
            }
        };
        Ok(&self.server.insert(server).0)
    }

    pub fn serve(&mut self, socket: TcpStream) {
        // A socket that cannot be served is closed, and the CLI reports that.
        let _ = self.start().map(|sender| sender.send(socket));
    }

    pub fn seen(&self) -> MutexGuard<'_, Seen> {
        self.shared.seen()
    }

    /// Hangs up on everything.
    pub fn finish(mut self) -> Seen {
        if let Some((sender, thread)) = self.server.take() {
            drop(sender);
            let _ = thread.join();
        }
        std::mem::take(&mut self.seen())
    }
}

async fn accept(shared: Arc<Shared>, mut sockets: UnboundedReceiver<TcpStream>) {
    shared.client();
    let connections = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    while let Some(socket) = sockets.recv().await {
        let Ok(place) = connections.clone().try_acquire_owned() else {
            continue;
        };
        let shared = shared.clone();
        tokio::spawn(async move {
            tunnel::serve(shared, socket).await;
            drop(place);
        });
    }
}
