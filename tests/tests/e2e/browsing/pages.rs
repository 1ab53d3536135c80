//! `view`, over plain HTTP, and its export.

use super::served::{Served, eventually, http};
use super::{dispositions, sample, with_repeated_run, with_runs, with_titles};
use crate::problems::id_of;
use extrev_tests::Project;
use serde_json::json;

/// The form that rejects the sample's blocker.
fn reject(project: &Project) -> String {
    format!(
        "problem={}&seen=1&value=rejected&reason=by+design",
        id_of(project, "Tokens never expire")
    )
}

#[track_caller]
fn has_in_order(page: &str, parts: &[&str]) {
    let mut rest = page;
    for part in parts {
        rest = rest
            .split_once(part)
            .unwrap_or_else(|| panic!("no {part} in {rest}"))
            .1;
    }
}

#[test]
fn nothing_is_read_or_decided_without_the_token() {
    let project = sample();
    let (served, other) = (Served::start(&project), Served::start(&project));
    assert!(served.host.starts_with("127.0.0.1:") && served.root.len() > 32);
    let own = [
        ("Host", served.host.as_str()),
        ("Origin", &format!("http://{}", served.host)),
    ];
    for path in [
        "/",
        "//",
        "/findings",
        &other.root,
        &format!("{}/", &served.root[..served.root.len() - 2]),
    ] {
        for method in ["GET", "POST"] {
            let answer = http(
                &served.host,
                &format!("{method} {path}"),
                &own,
                &reject(&project),
            );
            assert_eq!(answer.status, 403, "{method} {path}");
            assert!(!answer.body.contains(served.root.trim_matches('/')));
        }
    }
    assert_eq!(dispositions(&project)[3], "-");
    assert_eq!(served.post("", &reject(&project)).status, 303);
    assert_eq!(dispositions(&project)[3], "rejected");
}

#[test]
fn another_host_or_origin_is_refused_even_with_the_token() {
    let project = sample();
    let served = Served::start(&project);
    let host = ("Host", served.host.as_str());
    for name in [
        "rebound.test",
        "localhost.rebound.test:80",
        "127.0.0.1:80@rebound.test",
        "",
    ] {
        let headers = [("Host", name), ("Origin", &format!("http://{name}"))];
        assert_eq!(
            served.ask("GET", "", &headers[..1], "").status,
            403,
            "{name}"
        );
        assert_eq!(
            served.ask("POST", "", &headers, &reject(&project)).status,
            403,
            "{name}"
        );
    }
    for origin in ["http://other.test", "http://127.0.0.1:1", "null"] {
        assert_eq!(
            served
                .ask("POST", "", &[host, ("Origin", origin)], &reject(&project))
                .status,
            403,
            "{origin}"
        );
    }
    assert_eq!(
        served.ask("POST", "", &[host], &reject(&project)).status,
        403
    );
    assert_eq!(
        served.ask("GET", "", &[host], &reject(&project)).status,
        200
    );
    assert_eq!(dispositions(&project)[3], "-");
    let forwarded = [
        ("Host", "localhost:8080"),
        ("Origin", "http://localhost:8080"),
    ];
    assert_eq!(
        served.ask("POST", "", &forwarded, &reject(&project)).status,
        303
    );
    assert_eq!(dispositions(&project)[3], "rejected");
}

#[test]
fn every_answer_has_the_strict_policy_and_sets_no_cookie() {
    let project = sample();
    let served = Served::start(&project);
    let pages = [
        "",
        "findings",
        "runs",
        "reviewers",
        "run?id=first",
        "jobs",
        "run?id=none",
        "no-page",
        "runs?kind=x",
    ];
    for (page, status) in pages
        .into_iter()
        .zip([200, 200, 200, 200, 200, 200, 404, 404, 400])
    {
        let answer = served.ask("GET", page, &[("Host", &served.host)], "");
        let policy = &answer.headers["content-security-policy"];
        assert_eq!(answer.status, status, "{page}");
        assert!(
            policy.starts_with("default-src 'none';")
                && !policy.contains("unsafe")
                && !policy.contains("script")
        );
        assert!(policy.ends_with(if page == "jobs" {
            "frame-ancestors 'self'"
        } else {
            "frame-ancestors 'none'"
        }));
        assert_eq!(answer.headers["referrer-policy"], "same-origin");
        assert!(!answer.headers.contains_key("set-cookie") && !answer.body.contains("://"));
    }
}

#[test]
fn a_decision_is_chained_and_leads_back_to_the_same_place() {
    let project = sample();
    let (served, id) = (
        Served::start(&project),
        id_of(&project, "Tokens never expire"),
    );
    let back = &served
        .post("findings?disposition=none", &reject(&project))
        .headers["location"];
    let (page, place) = back.split_once('#').unwrap();
    assert!(
        page.starts_with("./findings?disposition=none&") && place == format!("p{id}"),
        "{back}"
    );
    has_in_order(
        &served.page(&page[2..]),
        &[
            place,
            "by design",
            "Rounding drifts",
            &format!("Saved: {id} is rejected."),
        ],
    );
    assert!(!served.page("findings?disposition=none").contains(&id));
    has_in_order(
        &project.read(".extrev/history.json"),
        &["\"chain\"", "EXT-003", "by design", "\"reviews\""],
    );
    for (form, status) in [
        (reject(&project).replace("rejected", "maybe"), 400),
        (reject(&project).replace(&id, "zzzzzzzz"), 404),
    ] {
        let answer = served.post("", &form);
        assert!(
            answer.status == status && answer.body.contains("Not saved"),
            "{}",
            answer.body
        );
    }
}

#[test]
fn a_run_shows_its_stored_quote_and_receipt_and_opens_no_file() {
    let project = sample();
    project.write("src/auth.rs", "on-disk-marker\n".repeat(60));
    let page = Served::start(&project).page("run?id=first");
    has_in_order(
        &page,
        &[
            "Tokens never expire",
            ">41<",
            "let ttl = None;",
            ">42<",
            "Receipt",
            "1000 in, 50 out",
        ],
    );
    assert!(!page.contains("on-disk-marker"));
}

#[test]
fn a_long_list_is_paged_and_keeps_its_filter() {
    let project = with_titles(
        (1..=45)
            .map(|n| format!("Fault {n}."))
            .chain(["Other".into()]),
    );
    let served = Served::start(&project);
    let second = served.page("findings?text=fault&subject=&page=2");
    has_in_order(
        &second,
        &[
            "45 problems",
            "Fault 21.",
            "Fault 40.",
            "text=fault&amp;page=1",
            "text=fault&amp;page=3",
        ],
    );
    assert_eq!(second.matches("<article").count(), 20);
    assert_eq!(
        served
            .page("findings?text=fault&page=99")
            .matches("<article")
            .count(),
        5
    );
}

#[test]
fn no_form_is_offered_whose_decision_would_go_to_another_finding() {
    let page = Served::start(&with_repeated_run()).page("run?id=r");
    has_in_order(
        &page,
        &[
            "One",
            "<form",
            "Two",
            "<form",
            "Three",
            "an earlier run has the same id",
        ],
    );
    assert_eq!(page.matches("<form").count(), 2);
}

#[test]
fn a_council_reads_as_a_transcript_when_served_and_when_exported() {
    let turn = |id: &str, group: &str, step: &str, prose| {
        json!({"run_id": id, "status": "completed", "kind": "council", "group": group, "step": step,
            "reviewer": "gemini", "reported_by_caller": id == "a", "prose": prose})
    };
    let project = with_runs([
        turn("a", "g1", "opening", json!({"answer": "Use a queue."})),
        turn("b", "g11", "opening", json!({"answer": "Another council."})),
        turn(
            "c",
            "g1",
            "round 2",
            json!({"answer": "Use a log.", "agree": false, "disputed": ["Ordering"]}),
        ),
    ]);
    let served = Served::start(&project);
    assert!(served.page("run?id=c").contains("./council?group=g1"));
    let transcript = [
        "caller",
        "opening",
        "Use a queue.",
        "gemini",
        "round 2",
        "disagrees",
        "Use a log.",
        "Ordering",
    ];
    let page = served.page("council?group=g1");
    has_in_order(&page, &transcript);
    assert!(!page.contains("Another council."));
    project.extrev(&["view", "--export", "out.html"]).exits(0);
    has_in_order(
        &project.read("out.html"),
        &[&transcript[..], &["Another council."]].concat(),
    );
}

#[test]
fn a_job_is_shown_while_it_runs() {
    let project = Project::with_spec();
    project.fake_codex("sleep 200");
    let served = Served::start(&project);
    assert!(served.page("jobs").contains("No job is running."));
    project.review("codex", &["--background"]).exits(0);
    let page = served.page("jobs");
    let id = page
        .split("<code class=\"quiet\">")
        .nth(1)
        .and_then(|rest| rest.split('<').next())
        .expect(&page);
    project.extrev(&["jobs", "cancel", id]);
    has_in_order(&page, &["http-equiv=\"refresh\"", "spec.md"]);
    eventually("the job has ended", || {
        served.page("jobs").contains("not reviewed")
    });
}

#[test]
fn an_export_replaces_a_page_and_no_other_file() {
    let project = sample();
    let history = project.history_file();
    let records = std::fs::read(&history).unwrap();
    project
        .extrev(&["view", "--export", history.to_str().unwrap()])
        .exits(2)
        .says("is no page that extrev wrote");
    assert_eq!(std::fs::read(&history).unwrap(), records);
    for (name, content) in [
        ("pom.xml", "<project/>"),
        ("index.html", "<!DOCTYPE html><html lang=\"en\"><head>"),
    ] {
        project.write(name, content);
        project.extrev(&["view", "--export", name]).exits(2);
        assert_eq!(project.read(name), content);
    }
    (0..2).for_each(|_| _ = project.extrev(&["view", "--export", "out.html"]).exits(0));
}

#[test]
fn an_export_is_one_file_with_no_form_and_no_path_of_the_machine() {
    let project = sample();
    project
        .extrev(&["view", "--export", "build/reviews.html", "--limit", "3"])
        .exits(0);
    let page = project.read("build/reviews.html");
    has_in_order(
        &page,
        &[
            "default-src 'none'",
            "<svg",
            "The newest 3 of 4 runs",
            "let ttl = None;",
            "Receipt",
        ],
    );
    for absent in [
        "<form",
        "<iframe",
        "href=\".",
        "://",
        "Rounding drifts",
        project.root().to_str().unwrap(),
    ] {
        assert!(!page.contains(absent), "{absent}");
    }
}

#[test]
fn an_export_does_not_follow_a_link_in_the_repository() {
    let project = sample();
    let notes = project.write_home("notes", "<p>mine");
    std::os::unix::fs::symlink(&notes, project.repo().join("out.html")).unwrap();
    project
        .extrev(&["view", "--export", "out.html"])
        .exits(2)
        .says("is a link");
    assert_eq!(std::fs::read_to_string(&notes).unwrap(), "<p>mine");
    std::fs::write(&notes, "").unwrap();
    project.extrev(&["view", "--export", "out.html"]).exits(2);
    project
        .extrev(&["view", "--export", notes.to_str().unwrap()])
        .exits(0);
    assert_ne!(std::fs::read_to_string(&notes).unwrap(), "");
}

#[test]
fn an_export_to_a_dash_is_printed() {
    let project = super::sample();
    let ran = project.extrev(&["view", "--export", "-"]);
    assert!(
        ran.exits(0)
            .says("Tokens never expire")
            .stdout
            .ends_with("</html>"),
        "{}",
        ran.stdout
    );
    assert!(!project.repo().join("-").exists());
}
