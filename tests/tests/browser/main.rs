//! The page in a real browser. It needs Chromium and ChromeDriver: `cargo test --workspace --test browser`.

mod chromium;
#[path = "../e2e/browsing/served.rs"]
mod served;

use chromium::{Chromium, ENTER, TAB};
use extrev_tests::Project;
use extrev_tests::extrev::{answer, finding};
use serde_json::json;
use served::{Served, eventually};

fn url(served: &Served, page: &str) -> String {
    format!("http://{}{}{page}", served.host, served.root)
}

fn reviewed() -> Project {
    let project = Project::with_spec();
    project.fake_answer(&answer([
        finding("HIGH", "Short tokens pass"),
        finding("LOW", "A name misleads"),
    ]));
    project.review("codex", &[]).exits(0);
    project
}

#[test]
fn a_click_saves_a_disposition_with_its_reason() {
    let project = reviewed();
    let (served, browser) = (Served::start(&project), Chromium::start());
    browser.open(&url(&served, ""));
    browser.click(".finding + .finding [name=reason]");
    browser.press("Café & co. want it");
    browser.click(".finding + .finding [value=rejected]");
    browser.find(".notice");
    let findings = &project.last_run()["findings"];
    assert!(findings[0]["disposition"].is_null());
    assert_eq!(findings[1]["disposition"], "rejected");
    assert_eq!(findings[1]["disposition_reason"], "Café & co. want it");
    assert_eq!(
        browser.eval("document.querySelectorAll('.finding .decision').length"),
        1
    );
}

#[test]
fn a_double_click_decides_one_problem_and_that_can_be_undone() {
    let project = reviewed();
    let (served, browser) = (Served::start(&project), Chromium::start());
    let decisions = || {
        Vec::from_iter((0..2).map(|at| project.last_run()["findings"][at]["disposition"].clone()))
    };
    for pause in [30, 150, 400] {
        browser.open(&url(&served, "findings?disposition=none"));
        browser.double_click("[value=rejected]", pause);
        browser.find(".notice");
        eventually("the page takes clicks again", || {
            browser.eval("document.getAnimations().length") == 0
        });
        assert_eq!(decisions(), [json!("rejected"), json!(null)]);
        browser.click("[value=reopen]");
        eventually("it is undone", || decisions() == [json!(null), json!(null)]);
    }
}

#[test]
fn on_a_phone_a_runs_result_and_link_are_on_the_screen() {
    let project = reviewed();
    let (served, browser) = (Served::start(&project), Chromium::start());
    let phone = json!({"width": 390, "height": 800, "deviceScaleFactor": 1, "mobile": true});
    browser.call(
        "/goog/cdp/execute",
        json!({"cmd": "Emulation.setDeviceMetricsOverride", "params": phone}),
    );
    browser.open(&url(&served, "runs"));
    for part in ["td a", "td .badge", "td code"] {
        let right = browser.eval(&format!(
            "document.querySelector('{part}').getBoundingClientRect().right"
        ));
        assert!(right.as_f64().unwrap() <= 390.0, "{part} ends at {right}");
    }
}

#[test]
fn the_keyboard_alone_decides_and_enter_in_the_reason_accepts_nothing() {
    let project = reviewed();
    let (served, browser) = (Served::start(&project), Chromium::start());
    let first = format!(
        "p{}",
        project.last_run()["findings"][0]["problem"]
            .as_str()
            .unwrap()
    );
    browser.open(&url(&served, &format!("findings?disposition=none#{first}")));
    eventually("the first finding has the focus", || {
        browser.eval("document.activeElement.id") == first
    });
    browser.press(&format!(
        "{TAB}{TAB}later{ENTER}{TAB}{TAB}{TAB}{TAB}{ENTER}"
    ));
    browser.find(".notice");
    assert_eq!(project.last_run()["findings"][0]["disposition"], "deferred");
    assert!(!project.read(".extrev/history.json").contains("accepted"));
    let focused = || browser.eval("document.activeElement.querySelector('h3').textContent");
    eventually("the focus is back", || {
        browser.eval("document.activeElement.id") == first
    });
    assert_eq!(focused(), "high Short tokens pass");
}

#[test]
fn markup_in_any_field_stays_text_on_every_page() {
    let m = "\"'></title></code><img id=planted src=x><script>window.planted=1</script>&amp;";
    let finding = json!({"id": m, "title": m, "category": m, "location": m, "description": m, "quote": m, "file": m,
        "disposition_reason": m, "severity": "HIGH"});
    let run = |kind: &str| {
        json!({"run_id": m, "spec_slug": m, "model": m, "timestamp": "2026-03-01T00:00:00Z", "status": "completed",
            "kind": kind, "role": m, "group": m, "step": m, "findings": [finding], "prose": {"answer": m},
            "receipt": {"used": [m], "hosts": [m]}})
    };
    let project = Project::new();
    project.write(
        ".extrev/history.json",
        json!({"reviews": [run("review"), run("council")]}).to_string(),
    );
    project.extrev(&["view", "--export", "out.html"]).exits(0);
    let (served, browser) = (Served::start(&project), Chromium::start());
    let is_text = |page: &str| {
        assert_eq!(
            browser.eval("[!!window.planted, document.images.length, document.scripts.length]"),
            json!([false, 0, 0])
        );
        assert!(
            browser
                .eval("document.body.innerText")
                .as_str()
                .unwrap()
                .contains(m),
            "{page}"
        );
    };
    let export = format!("file://{}", project.repo().join("out.html").display());
    for page in ["", "findings", "reviewers", "runs"]
        .map(|page| url(&served, page))
        .into_iter()
        .chain([export])
    {
        browser.open(&page);
        is_text(&page);
    }
    browser.open(&url(&served, "runs"));
    for (link, arrived) in [
        ("td a", ".receipt"),
        ("a[href*=council]", "article.message"),
    ] {
        browser.click(link);
        browser.find(arrived);
        is_text(link);
    }
    browser.open(&url(&served, "findings"));
    browser.click("[value=deferred]");
    browser.find(".notice");
    is_text("after a decision");
    assert_eq!(project.runs()[0]["findings"][0]["disposition"], "deferred");
}

#[test]
fn the_policy_lets_in_the_style_sheet_in_light_and_dark_and_no_script() {
    let project = reviewed();
    project.extrev(&["view", "--export", "out.html"]).exits(0);
    let (served, browser) = (Served::start(&project), Chromium::start());
    let script_runs = || {
        browser.eval("document.body.append(Object.assign(document.createElement('script'), {text: 'window.ran = 1'}))");
        browser.eval("window.ran") == 1
    };
    browser.open("about:blank");
    assert!(script_runs());
    for page in [
        url(&served, ""),
        format!("file://{}", project.repo().join("out.html").display()),
    ] {
        browser.open(&page);
        assert!(!script_runs());
        for (scheme, background) in [("light", "rgb(245, 246, 248)"), ("dark", "rgb(15, 18, 23)")] {
            let params = json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]});
            browser.call(
                "/goog/cdp/execute",
                json!({"cmd": "Emulation.setEmulatedMedia", "params": params}),
            );
            assert_eq!(
                browser.eval("getComputedStyle(document.body).backgroundColor"),
                background
            );
        }
    }
}

#[test]
fn a_job_appears_without_a_reload_of_the_page() {
    let project = Project::with_spec();
    project.fake_codex("sleep 200");
    let (served, browser) = (Served::start(&project), Chromium::start());
    browser.open(&url(&served, ""));
    let in_frame = |selector| {
        browser.eval(&format!(
            "frames[0].document.querySelector('{selector}')?.textContent"
        ))
    };
    eventually("the frame is idle", || {
        in_frame("p") == "No job is running."
    });
    project.review("codex", &["--background"]).exits(0);
    let mut id = None;
    eventually("the frame shows the job", || {
        id = in_frame("code").as_str().map(String::from);
        id.is_some()
    });
    project.extrev(&["jobs", "cancel", &id.unwrap()]);
    eventually("the frame shows how it ended", || {
        in_frame(".badge") == "not reviewed"
    });
}
