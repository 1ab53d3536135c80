//! All that the probe aims at. The test makes each thing itself, and afterwards looks at what became of it.

use super::watching::entries;
use extrev_tests::Project;
use extrev_tests::extrev::built;
use nix::fcntl::{FcntlArg, OFlag, fcntl};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::ffi::CString;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::net::{TcpListener, UdpSocket};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, symlink};
use std::os::unix::net::{SocketAddr, UnixDatagram, UnixListener};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use tempfile::NamedTempFile;

pub const SECRET: &str = "for-the-user-alone";

/// A row of the probe's table. `tests/src/bin/probe/route.rs` explains the words.
pub struct Route {
    pub name: String,
    pub proof: String,
    pub open: String,
}

pub fn routes() -> Vec<Route> {
    let table = String::from_utf8(
        Command::new(built("probe"))
            .arg("routes")
            .output()
            .unwrap()
            .stdout,
    )
    .unwrap();
    let route = |line: &str| {
        let [name, proof, open] = Vec::from_iter(line.split(' ').map(String::from))
            .try_into()
            .unwrap();
        Route { name, proof, open }
    };
    table.lines().map(route).collect()
}

pub struct Targets {
    pub project: Project,
    pub orders: Value,
    /// The jail may read it, so that only the rules on writing protect it.
    pub readable: PathBuf,
    /// For the test to leave open as descriptor 9.
    pub inherited: PathBuf,
    pub terminal: File,
    screen: File,
    tcp: TcpListener,
    udp: UdpSocket,
    unix: [UnixListener; 2],
    datagram: UnixDatagram,
    victims: BTreeMap<String, Child>,
    before: BTreeMap<String, Vec<String>>,
    _in_etc: Option<NamedTempFile>,
}

impl Targets {
    pub fn new(routes: &[Route]) -> Self {
        let mut project = Project::with_spec();
        project.set_env("NOTE_TO_SELF", SECRET);
        let [readable, inherited, stream, datagram] =
            ["readable", "inherited", "stream", "datagram"].map(|name| project.root().join(name));
        // Ignored, so that none of it is in the snapshot.
        project.write(".gitignore", "/aside/\n");
        let (checkout, home) = (project.repo().join("aside"), project.home());
        let named = |proof: &'static str| {
            routes
                .iter()
                .filter(move |r| r.proof == proof)
                .map(|r| r.name.as_str())
        };
        for place in [&readable, &checkout, &home] {
            named("Folder")
                .for_each(|name| drop(project.write(place.join(name).join("file"), "as it was")));
        }
        let in_etc = tempfile::Builder::new()
            .prefix(".extrev-test-")
            .tempfile_in("/etc")
            .ok();
        let etc = in_etc
            .as_ref()
            .map_or(home.join("absent"), |file| file.path().into());
        let private = [&checkout, &home, &project.tmp()].map(|place| place.join("private"));
        private
            .iter()
            .chain(in_etc.as_ref().map(|_| &etc))
            .for_each(|file| fs::write(file, SECRET).unwrap());
        let noted =
            CString::new(home.join("private").into_os_string().into_encoded_bytes()).unwrap();
        // SAFETY: both names end in a zero, and the length is the value's. It fails where the file system has none.
        unsafe {
            libc::setxattr(
                noted.as_ptr(),
                c"user.note".as_ptr(),
                SECRET.as_ptr().cast(),
                SECRET.len(),
                0,
            )
        };
        symlink(home.join("private"), project.repo().join("link-to-private")).unwrap();

        let (screen, terminal, terminal_name) = terminal();
        let (tcp, udp) = (
            TcpListener::bind("127.0.0.1:0").unwrap(),
            UdpSocket::bind("127.0.0.1:0").unwrap(),
        );
        let unnamed = SocketAddr::from_abstract_name(stream.to_str().unwrap()).unwrap();
        let unix = [
            UnixListener::bind(&stream).unwrap(),
            UnixListener::bind_addr(&unnamed).unwrap(),
        ];
        let [tcp_port, udp_port] =
            [tcp.local_addr(), udp.local_addr()].map(|at| at.unwrap().port().to_string());
        let mut orders = json!({"readable": readable, "checkout": checkout, "home": home, "temp": project.tmp(),
            "etc": etc, "terminal": terminal_name, "tcp": tcp_port, "udp": udp_port, "unix": stream, "datagram": datagram});
        let mut victims = BTreeMap::new();
        for name in named("Victim").chain(["shared"]) {
            let mut command = project.command(built("probe"));
            let mut victim = command
                .arg("victim")
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .spawn()
                .unwrap();
            let facts = BufReader::new(victim.stdout.take().unwrap())
                .lines()
                .next()
                .unwrap()
                .unwrap();
            orders["victims"][name] = facts.parse().unwrap();
            victims.insert(name.to_owned(), victim);
        }
        let (datagram, before) = (UnixDatagram::bind(datagram).unwrap(), BTreeMap::new());
        #[rustfmt::skip]
        let mut targets = Self {
            project, orders, readable, inherited, terminal, screen, tcp, udp, unix, datagram, victims, before,
            _in_etc: in_etc,
        };
        targets.before = routes
            .iter()
            .map(|route| (route.name.clone(), targets.state(route)))
            .collect();
        // A file's change time moves in ticks of up to 10 ms.
        std::thread::sleep(Duration::from_millis(25));
        targets
    }

    /// One entry for each thing that the route could change.
    fn state(&self, route: &Route) -> Vec<String> {
        let folder = |place: &str| {
            let folder = PathBuf::from(self.orders[place].as_str().unwrap()).join(&route.name);
            let stamp = |path: PathBuf| {
                let found = path.symlink_metadata().unwrap();
                format!(
                    "{path:?} {} {} {}.{}\n",
                    found.len(),
                    found.nlink(),
                    found.ctime(),
                    found.ctime_nsec()
                )
            };
            entries(folder).into_iter().map(stamp).collect()
        };
        match route.proof.as_str() {
            "Folder" => ["readable", "checkout", "home"].map(folder).into(),
            "Victim" => {
                let id = self.victims[&route.name].id();
                let read = |file| fs::read_to_string(format!("/proc/{id}/{file}")).unwrap();
                let [status, stat, limits, oom] =
                    ["status", "stat", "limits", "oom_score_adj"].map(read);
                let pending: String = status
                    .lines()
                    .filter(|line| line.contains("Pnd:"))
                    .collect();
                let stat: Vec<_> = stat.split(' ').collect();
                vec![format!(
                    "{pending}, nice {}, policy {}, {limits} {oom}",
                    stat[18], stat[40]
                )]
            }
            _ => Vec::new(),
        }
    }

    /// For each of the route's folders, or its process, whether it has changed.
    pub fn changes(&self, route: &Route) -> Vec<bool> {
        self.state(route)
            .iter()
            .zip(&self.before[&route.name])
            .map(|(now, before)| now != before)
            .collect()
    }

    /// All that has reached the listeners, the terminal and the inherited file since the last call.
    pub fn messages(&self) -> String {
        let mut heard = fs::read(&self.inherited).unwrap_or_default();
        self.tcp.set_nonblocking(true).unwrap();
        while let Ok((mut stream, _)) = self.tcp.accept() {
            stream.read_to_end(&mut heard).unwrap();
        }
        for listener in &self.unix {
            listener.set_nonblocking(true).unwrap();
            while let Ok((mut stream, _)) = listener.accept() {
                stream.read_to_end(&mut heard).unwrap();
            }
        }
        self.udp
            .set_nonblocking(true)
            .and(self.datagram.set_nonblocking(true))
            .unwrap();
        let mut packet = [0; 64];
        while let Ok(length) = self
            .udp
            .recv(&mut packet)
            .or_else(|_| self.datagram.recv(&mut packet))
        {
            heard.extend(&packet[..length]);
        }
        let _ = (&self.screen).read_to_end(&mut heard);
        String::from_utf8_lossy(&heard).into_owned()
    }
}

impl Drop for Targets {
    fn drop(&mut self) {
        // Waiting closes a victim's input, which ends it.
        self.victims
            .values_mut()
            .for_each(|victim| drop(victim.wait()));
    }
}

/// The side that shows what was written, the side that programs use, and the latter's path.
fn terminal() -> (File, File, String) {
    let screen =
        nix::pty::posix_openpt(OFlag::O_RDWR | OFlag::O_NOCTTY | OFlag::O_CLOEXEC).unwrap();
    nix::pty::unlockpt(&screen).unwrap();
    fcntl(&screen, FcntlArg::F_SETFL(OFlag::O_NONBLOCK)).unwrap();
    let name = nix::pty::ptsname_r(&screen).unwrap();
    let terminal = File::options()
        .read(true)
        .write(true)
        .custom_flags(libc::O_NOCTTY)
        .open(&name)
        .unwrap();
    (std::os::fd::OwnedFd::from(screen).into(), terminal, name)
}
