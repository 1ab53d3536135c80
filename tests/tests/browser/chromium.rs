//! Headless Chromium, driven through the ChromeDriver on PATH.

use crate::served::{Running, http};
use serde_json::{Value, json};
use std::process::Command;
use tempfile::TempDir;

pub const TAB: &str = "\u{e004}";
pub const ENTER: &str = "\u{e007}";

/// All but the first keep it from calling its makers.
const FLAGS: [&str; 7] = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
];

pub struct Chromium {
    address: String,
    session: String,
    _driver: Running,
    _profile: TempDir,
}

impl Chromium {
    pub fn start() -> Self {
        let (driver, port) = Running::until_it_prints(
            Command::new("chromedriver").arg("--port=0"),
            "started successfully on port ",
        );
        let profile = tempfile::tempdir().unwrap();
        let mut args = Vec::from(FLAGS.map(String::from));
        args.push(format!("--user-data-dir={}", profile.path().display()));
        // It does not start as root with its sandbox on.
        args.extend(
            nix::unistd::geteuid()
                .is_root()
                .then(|| "--no-sandbox".into()),
        );
        let address = format!("127.0.0.1:{}", port.trim_end_matches('.'));
        let mut chromium = Self {
            address,
            session: String::new(),
            _driver: driver,
            _profile: profile,
        };
        let wanted =
            json!({"goog:chromeOptions": {"args": args}, "timeouts": {"implicit": 60_000}});
        let session = chromium.call("", json!({"capabilities": {"alwaysMatch": wanted}}));
        chromium.session = format!("/{}", session["sessionId"].as_str().unwrap());
        chromium
    }

    #[track_caller]
    pub fn call(&self, command: &str, arguments: Value) -> Value {
        let request = format!("POST /session{}{command}", self.session);
        let answer = http(
            &self.address,
            &request,
            &[("Host", &self.address)],
            &arguments.to_string(),
        );
        assert_eq!(answer.status, 200, "{command}: {}", answer.body);
        serde_json::from_str::<Value>(&answer.body).unwrap()["value"].take()
    }

    pub fn open(&self, url: &str) {
        self.call("/url", json!({"url": url}));
    }

    /// Waits until there is such an element, and returns the path of its commands.
    #[track_caller]
    pub fn find(&self, selector: &str) -> String {
        let found = self.call(
            "/element",
            json!({"using": "css selector", "value": selector}),
        );
        format!(
            "/element/{}",
            found
                .as_object()
                .unwrap()
                .values()
                .next()
                .unwrap()
                .as_str()
                .unwrap()
        )
    }

    #[track_caller]
    pub fn click(&self, selector: &str) {
        self.call(&format!("{}/click", self.find(selector)), json!({}));
    }

    /// Clicks twice on one spot of the screen, whatever has come to be there meanwhile.
    pub fn double_click(&self, selector: &str, pause_millis: u64) {
        let rectangle = self.eval(&format!(
            "document.querySelector('{selector}').getBoundingClientRect()"
        ));
        let [x, y] = ["x", "y"].map(|axis| rectangle[axis].as_f64().unwrap() as i64 + 8);
        let (down, up) = (
            json!({"type": "pointerDown", "button": 0}),
            json!({"type": "pointerUp", "button": 0}),
        );
        let pause = json!({"type": "pause", "duration": pause_millis});
        let steps = json!([{"type": "pointerMove", "x": x, "y": y}, down, up, pause, down, up]);
        self.call(
            "/actions",
            json!({"actions": [{"type": "pointer", "id": "mouse", "actions": steps}]}),
        );
    }

    /// Types wherever the focus is.
    pub fn press(&self, keys: &str) {
        let strokes = keys
            .chars()
            .flat_map(|key| ["keyDown", "keyUp"].map(|kind| json!({"type": kind, "value": key})));
        self.call(
            "/actions",
            json!({"actions": [{"type": "key", "id": "keys", "actions": Vec::from_iter(strokes)}]}),
        );
    }

    /// The driver's scripts are not subject to the page's policy.
    #[track_caller]
    pub fn eval(&self, expression: &str) -> Value {
        self.call(
            "/execute/sync",
            json!({"script": format!("return {expression}"), "args": []}),
        )
    }
}

impl Drop for Chromium {
    fn drop(&mut self) {
        http(
            &self.address,
            &format!("DELETE /session{}", self.session),
            &[("Host", &self.address)],
            "",
        );
    }
}
