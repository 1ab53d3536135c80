//! A running `extrev view`, and just enough HTTP to talk to a server on loopback. The browser's tests use it too.

use extrev_tests::Project;
use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

pub const PATIENCE: Duration = Duration::from_secs(120);

/// A server that is ended with its test.
pub struct Running(Child);

impl Running {
    /// Returns with the rest of the first line that has `mark`.
    pub fn until_it_prints(command: &mut Command, mark: &str) -> (Self, String) {
        let mut running = Self(
            command
                .stdout(Stdio::piped())
                .stderr(Stdio::null())
                .spawn()
                .expect("it must be on PATH"),
        );
        let mut lines = BufReader::new(running.0.stdout.as_mut().unwrap())
            .lines()
            .map(Result::unwrap);
        let rest = lines
            .find_map(|line| Some(line.split_once(mark)?.1.to_owned()))
            .expect(mark);
        (running, rest)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub struct Served {
    /// With the port.
    pub host: String,
    /// `/TOKEN/`.
    pub root: String,
    _server: Running,
}

impl Served {
    pub fn start(project: &Project) -> Self {
        let (server, url) =
            Running::until_it_prints(&mut project.extrev_command(&["view"]), "http://");
        let (host, root) = url.split_at(url.find('/').unwrap());
        Self {
            host: host.into(),
            root: root.into(),
            _server: server,
        }
    }
}

pub struct Answer {
    pub status: u16,
    pub headers: HashMap<String, String>,
    pub body: String,
}

/// `request` is a method and a path.
pub fn http(address: &str, request: &str, headers: &[(&str, &str)], body: &str) -> Answer {
    let mut stream = TcpStream::connect(address).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    let headers = String::from_iter(
        headers
            .iter()
            .map(|(name, value)| format!("{name}: {value}\r\n")),
    );
    let request = format!(
        "{request} HTTP/1.1\r\n{headers}Content-Length: {}\r\n\r\n{body}",
        body.len()
    );
    stream.write_all(request.as_bytes()).unwrap();
    let mut stream = BufReader::new(stream);
    let head = Vec::from_iter(
        (&mut stream)
            .lines()
            .map(Result::unwrap)
            .take_while(|line| !line.is_empty()),
    );
    let fields = head[1..].iter().filter_map(|line| line.split_once(':'));
    let headers = HashMap::from_iter(
        fields.map(|(name, value)| (name.to_lowercase(), value.trim().to_owned())),
    );
    let mut answer = Answer {
        status: head[0][9..12].parse().unwrap(),
        headers,
        body: String::new(),
    };
    stream
        .take(answer.headers["content-length"].parse().unwrap())
        .read_to_string(&mut answer.body)
        .unwrap();
    answer
}

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let since = Instant::now();
    while !holds() {
        assert!(
            since.elapsed() < PATIENCE,
            "it never came to pass that {what}"
        );
        std::thread::sleep(Duration::from_millis(30));
    }
}

#[allow(dead_code, reason = "a browser asks for its own pages")]
impl Served {
    pub fn ask(&self, method: &str, page: &str, headers: &[(&str, &str)], form: &str) -> Answer {
        http(
            &self.host,
            &format!("{method} {}{page}", self.root),
            headers,
            form,
        )
    }

    /// Without its style sheet.
    #[track_caller]
    pub fn page(&self, page: &str) -> String {
        let answer = self.ask("GET", page, &[("Host", &self.host)], "");
        assert_eq!(answer.status, 200, "{}", answer.body);
        let (head, rest) = answer.body.split_once("<style>").unwrap();
        format!("{head}{}", rest.split_once("</style>").unwrap().1)
    }

    pub fn post(&self, page: &str, form: &str) -> Answer {
        let origin = format!("http://{}", self.host);
        self.ask(
            "POST",
            page,
            &[("Host", &self.host), ("Origin", &origin)],
            form,
        )
    }
}
