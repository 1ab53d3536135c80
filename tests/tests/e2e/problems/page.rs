//! The page shows the verdict and the problems, and binds a decision to what was read.

use super::commands::three_rounds;
use super::*;
use crate::browsing::served::{Served, eventually};

fn exported(project: &Project) -> String {
    let page = project
        .extrev(&["view", "--export", "-"])
        .exits(0)
        .stdout
        .clone();
    page.split_once("</style>").unwrap().1.to_owned()
}

#[test]
fn a_problem_has_one_card_however_often_it_was_reported() {
    let project = three_rounds();
    let served = Served::start(&project);
    for page in ["", "findings", "findings?disposition=none"] {
        assert_eq!(served.page(page).matches("<article").count(), 1, "{page}");
    }
    assert!(
        served
            .page("")
            .contains("<dt>Open problems</dt><dd><b>1</b>")
    );
    assert_eq!(exported(&project).matches("<article").count(), 2);
}

#[test]
fn an_edited_history_or_a_gap_is_marked_and_never_green() {
    let green = "badge good";
    let clean = at_work();
    finds(&clean, []);
    gate(&clean, &["--diff"]).exits(0);
    assert!(exported(&clean).contains(green));

    let edited = at_work();
    block(&edited, &["--diff"]);
    let mut history: Value = serde_json::from_str(&edited.read(".extrev/history.json")).unwrap();
    history["reviews"][0]["findings"] = json!([]);
    edited.write(".extrev/history.json", history.to_string());

    let with_gap = at_work();
    with_gap.write("tool.bin", b"\x7fELF\0\0\0\0\xff");
    finds(&with_gap, []);
    gate(&with_gap, &["--diff"]).exits(3);

    let strangers = Project::new();
    strangers.write(".extrev/history.json", clean.read(".extrev/history.json"));

    for (project, mark) in [
        (edited, "changed outside extrev"),
        (with_gap, "incomplete"),
        (strangers, "unverified"),
    ] {
        for page in [exported(&project), Served::start(&project).page("runs")] {
            assert!(page.contains(mark) && !page.contains(green), "{page}");
        }
        project.extrev(&["list"]).says(mark);
    }
}

#[test]
fn a_removed_run_and_a_typed_dismissal_are_marked() {
    let project = at_work();
    block(&project, &["--diff"]);
    let history = project.read(".extrev/history.json");
    project.write(
        ".extrev/history.json",
        history.replace("\"disposition\":null", "\"disposition\":\"rejected\""),
    );
    let page = exported(&project);
    assert!(
        page.contains("a decision that is not yours") && page.contains("1 open"),
        "{page}"
    );
    project.git(&["clean", "-fdXq"]);
    assert!(exported(&project).contains("The record of 1 run was changed or removed"));
}

#[test]
fn a_stale_tab_overwrites_no_newer_decision_and_a_decision_can_be_undone() {
    let project = at_work();
    let id = block(&project, &["--diff"]);
    let served = Served::start(&project);
    let seen = || {
        let page = served.page("findings");
        let (_, rest) = page.split_once("name=\"seen\" value=\"").unwrap();
        rest.split('"').next().unwrap().to_owned()
    };
    let post = |seen: &str, value: &str| {
        served.post(
            "findings",
            &format!("problem={id}&seen={seen}&value={value}"),
        )
    };
    let decision = || all(&project)[0]["disposition"].clone();

    let stale = seen();
    assert_eq!(post(&stale, "accepted").status, 303);
    let history = project.read(".extrev/history.json");
    assert_eq!(post(&stale, "accepted").status, 303);
    assert!(post(&stale, "rejected").body.contains("since you read it"));
    assert_eq!(project.read(".extrev/history.json"), history);

    assert_eq!(post(&seen(), "rejected").status, 303);
    assert_eq!(decision(), "rejected");
    assert_eq!(post(&seen(), "reopen").status, 303);
    assert_eq!(decision(), Value::Null);
    project.extrev(&["verify"]).exits(0);
}

#[test]
fn a_job_that_ends_shows_its_outcome_with_a_link() {
    let project = at_work();
    finds(&project, [blocker()]);
    let served = Served::start(&project);
    gate(&project, &["--diff", "--background"]).exits(0);
    eventually("the job has ended", || {
        served.page("jobs").contains(">open</span>")
    });
    let link = format!(
        "href=\"./run?id={}\" target=\"_top\"",
        project.last_run_id()
    );
    assert!(served.page("jobs").contains(&link));
}

#[test]
fn the_form_shows_every_filter_that_is_in_force() {
    let project = Project::new();
    let served = Served::start(&project);
    for page in ["runs", "findings", "reviewers"] {
        let query = "status=error,skipped&since=7d&role=security&run=main-&kind=ask&kind=plan&severity=high";
        let form = served.page(&format!("{page}?{query}"));
        let shown = [
            "<option selected>error,skipped<",
            "value=\"7d\"",
            "value=\"security\"",
            "value=\"main-\"",
            "<option selected>ask,plan<",
            "<option selected>high<",
        ];
        for filter in shown {
            assert!(form.contains(filter), "no {filter} in {form}");
        }
    }
}

#[test]
fn a_change_is_named_by_its_branch() {
    let project = at_work();
    project.git(&["switch", "-qc", "feature/refund-retries"]);
    block(&project, &["--diff"]);
    let name = "feature/refund-retries: the uncommitted changes";
    assert!(Served::start(&project).page("runs").contains(name));
    project.extrev(&["list"]).says(name);
}
