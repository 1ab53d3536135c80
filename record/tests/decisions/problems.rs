//! Which findings are one problem, and what opens and closes it.

use crate::written::{Written, named, subject};
use extrev_policy::evidence::fingerprint;
use extrev_policy::finding::Disposition::*;
use extrev_policy::finding::Finding;
use extrev_record::verdict::VerdictKind;
use serde_json::{Value, json};

/// A finding whose quote was found at line 10 of `db.py`, in `lookup`, but for `fields`.
fn finding(title: &str, fields: Value) -> Value {
    let mut found = json!({"id": "EXT-1", "title": title, "severity": "HIGH", "category": "security",
        "file": "db.py", "line": 10, "quote": "cur.execute(q)", "evidence": "found", "within": ["lookup"]});
    for (key, value) in fields.as_object().unwrap() {
        found[key] = value.clone();
    }
    let typed: Finding = serde_json::from_value(found.clone()).unwrap();
    found["fingerprint"] = fingerprint(&typed).into();
    found
}

impl Written {
    fn finds(self, content: &str, title: &str, fields: Value) -> Self {
        self.round(
            subject(content),
            json!({"findings": [finding(title, fields)]}),
            &[],
        )
    }

    fn calls_first_fixed(self, content: &str, fields: Value) -> Self {
        let id = self.first_id();
        self.round(subject(content), fields, &[id])
    }

    fn member(self, reviewer: &str, findings: &[Value]) -> Self {
        let fields = json!({"group": "g", "reviewer": reviewer, "findings": findings});
        self.round(subject("v1"), fields, &[])
    }
}

fn injection() -> Written {
    Written::default().finds("v1", "SQL injection in lookup", json!({}))
}

#[test]
fn a_problem_keeps_its_id_through_rewordings_and_moved_lines() {
    let id = injection().first_id();
    let history = injection()
        .finds("v2", "SQL injection in lookup", json!({"line": 40}))
        .finds(
            "v3",
            "lookup is open to SQL injection",
            json!({"line": 41, "category": "input"}),
        )
        .finds(
            "v4",
            "Other words entirely",
            json!({"repeats": id, "within": ["renamed"]}),
        );
    assert_eq!(
        (history.problems(), history.first_id()),
        (vec!["open HIGH".into()], id)
    );
    assert_eq!(
        injection()
            .finds("v2", "The cursor is never closed", json!({}))
            .problems()
            .len(),
        2
    );
}

#[test]
fn a_blocker_stays_open_until_the_content_changes_and_it_is_called_fixed() {
    assert_eq!(
        injection().calls_first_fixed("v1", json!({})).problems(),
        ["open HIGH"]
    );
    assert_eq!(
        injection().round(subject("v2"), json!({}), &[]).problems(),
        ["open HIGH"]
    );
    assert_eq!(
        injection().calls_first_fixed("v2", json!({})).problems(),
        ["fixed HIGH"]
    );
    for hole in [
        json!({"losses": {"invalid": 1}}),
        json!({"receipt": {"delivery": "not_sent"}}),
    ] {
        assert_eq!(
            injection().calls_first_fixed("v2", hole).problems(),
            ["open HIGH"]
        );
    }
}

#[test]
fn a_blocker_comes_back_with_the_content_that_it_was_found_in() {
    let fixed = injection()
        .round(subject("v2"), json!({}), &[])
        .calls_first_fixed("v3", json!({}));
    assert_eq!(
        fixed.clone().calls_first_fixed("v1", json!({})).problems(),
        ["open HIGH"]
    );
    assert_eq!(
        fixed
            .clone()
            .round(subject("v2"), json!({}), &[])
            .problems(),
        ["open HIGH"]
    );
    assert_eq!(
        fixed.round(subject("v4"), json!({}), &[]).problems(),
        ["fixed HIGH"]
    );
}

#[test]
fn a_fix_on_one_branch_does_not_mend_another() {
    let id = injection().first_id();
    let history = injection()
        .round(named("spec:copy", "v1"), json!({}), &[])
        .round(named("spec:copy", "v2"), json!({}), &[id])
        .round(subject("v3"), json!({}), &[]);
    assert_eq!(
        history.verdict_on(&named("spec:copy", "v2")).kind(),
        VerdictKind::Pass
    );
    assert_eq!(history.verdict("v3").kind(), VerdictKind::Open);
}

#[test]
fn a_blocker_cannot_be_talked_down_on_the_same_content() {
    let low = json!({"severity": "LOW", "repeats": injection().first_id()});
    assert_eq!(
        injection().finds("v1", "Minor", low.clone()).problems(),
        ["open HIGH"]
    );
    let lowered = injection().finds("v2", "Minor", low);
    assert_eq!(lowered.problems(), ["open LOW"]);
    assert_eq!(lowered.verdict("v1").kind(), VerdictKind::Open);
}

#[test]
fn a_dismissal_covers_a_reworded_repeat_but_not_a_more_severe_one() {
    let (dismissed, id) = (injection().reject_first(), injection().first_id());
    assert_eq!(
        dismissed
            .clone()
            .finds("v2", "Reworded", json!({"repeats": id}))
            .problems(),
        ["dismissed HIGH"]
    );
    let worse = dismissed.finds(
        "v2",
        "Worse",
        json!({"repeats": id, "severity": "BLOCKING"}),
    );
    assert_eq!(worse.problems(), ["open BLOCKING"]);
    assert!(
        worse
            .timeline()
            .problems()
            .all(|problem| problem.awaits_decision())
    );
}

#[test]
fn a_dismissal_stays_at_its_place_whatever_the_reviewer_says() {
    let id = injection().first_id();
    let elsewhere = [
        json!({"repeats": id, "within": ["delete"]}),
        json!({"repeats": id, "occurrence": [2, 2]}),
        json!({"repeats": id, "file": "other.py", "quote": "run(sql)"}),
        json!({"file": "other.py"}),
    ];
    for fields in elsewhere {
        let history = injection()
            .reject_first()
            .finds("v2", "SQL injection in lookup", fields);
        assert_eq!(history.problems(), ["dismissed HIGH", "open HIGH"]);
    }
    let moved = json!({"repeats": id, "file": "moved.py"});
    assert_eq!(
        injection()
            .reject_first()
            .finds("v2", "Moved", moved)
            .problems(),
        ["dismissed HIGH"]
    );
}

#[test]
fn one_dismissal_covers_one_finding() {
    let repeat = |title| finding(title, json!({"repeats": injection().first_id()}));
    let history = injection().reject_first().round(
        subject("v1"),
        json!({"findings": [repeat("One"), repeat("Two")]}),
        &[],
    );
    assert_eq!(history.problems(), ["dismissed HIGH", "open HIGH"]);
}

#[test]
fn of_decisions_on_two_reports_the_later_stands_but_never_a_duplicate() {
    let is_open = |decisions: &[(usize, _)]| {
        let mut history = injection().finds("v1", "SQL injection in lookup", json!({}));
        for &(run, value) in decisions {
            history = history.decide(run, value);
        }
        history.problems() == ["open HIGH"]
    };
    assert!(is_open(&[(0, Accepted)]) && is_open(&[(1, Duplicate)]) && !is_open(&[(0, Duplicate)]));
    assert!(is_open(&[(1, Rejected), (0, Accepted)]) && !is_open(&[(0, Accepted), (1, Rejected)]));
    assert!(
        is_open(&[(1, Accepted), (0, Duplicate)]) && !is_open(&[(0, Deferred), (1, Duplicate)])
    );
}

#[test]
fn members_of_a_panel_report_one_problem_in_other_words_and_two_problems_stay_two() {
    let first = || {
        Written::default().member(
            "codex",
            &[finding(
                "SQL injection in lookup",
                json!({"description": "The name is put into the query unescaped."}),
            )],
        )
    };
    let alike = [
        finding(
            "Unescaped input",
            json!({"category": "validation", "severity": "BLOCKING"}),
        ),
        finding(
            "Query is built from unescaped input",
            json!({"line": 7, "quote": "q = base + name", "category": "input",
            "severity": "BLOCKING", "description": "This allows SQL injection."}),
        ),
    ];
    for second in alike {
        assert_eq!(
            first().member("claude", &[second]).problems(),
            ["open BLOCKING"]
        );
    }
    let other = [
        finding("No index serves this", json!({"category": "speed"})),
        finding(
            "The cursor leaks",
            json!({"line": 8, "quote": "cur = db.cursor()"}),
        ),
        finding(
            "SQL injection in lookup",
            json!({"line": 14, "within": ["delete"]}),
        ),
        finding(
            "SQL injection in lookup",
            json!({"line": 11, "quote": "cur.execute(other)"}),
        ),
    ];
    for second in other {
        assert_eq!(first().member("claude", &[second]).problems().len(), 2);
    }
}

#[test]
fn a_fix_does_not_close_what_another_member_has_just_reported() {
    let reports =
        json!({"group": "g", "findings": [finding("SQL injection in lookup", json!({}))]});
    let fixes = json!({"group": "g", "reviewer": "claude"});
    let reported_first = injection()
        .round(subject("v2"), reports.clone(), &[])
        .calls_first_fixed("v2", fixes.clone());
    let fixed_first = injection()
        .calls_first_fixed("v2", fixes)
        .round(subject("v2"), reports, &[]);
    assert_eq!(
        [reported_first.problems(), fixed_first.problems()],
        [["open HIGH"], ["open HIGH"]]
    );
}

#[test]
fn a_run_that_is_not_the_users_own_can_raise_a_problem_and_close_none_of_theirs() {
    let id = injection().first_id();
    let fixed = injection().calls_first_fixed("v2", json!({}));
    let lowered = injection().finds("v2", "Minor", json!({"repeats": id, "severity": "LOW"}));
    let rejected = injection()
        .finds("v2", "Again", json!({"repeats": id}))
        .decide(1, Rejected);
    for planted in [fixed, lowered, rejected] {
        assert_eq!(
            planted.with_journal_of(&injection()).problems(),
            ["open HIGH"]
        );
    }
    let worse = injection().finds(
        "v2",
        "Worse",
        json!({"repeats": id, "severity": "BLOCKING"}),
    );
    assert_eq!(
        worse.with_journal_of(&injection()).problems(),
        ["open BLOCKING"]
    );
}

#[test]
fn someone_elses_dismissal_holds_until_the_users_own_reviewer_reports_the_problem() {
    let theirs = injection()
        .reject_first()
        .with_journal_of(&Written::default());
    assert_eq!(theirs.problems(), ["dismissed HIGH"]);
    assert_eq!(
        theirs
            .finds("v1", "SQL injection in lookup", json!({}))
            .problems(),
        ["open HIGH"]
    );
}

#[test]
fn moving_a_fix_behind_a_later_report_closes_nothing() {
    let mut history = injection().calls_first_fixed("v2", json!({})).finds(
        "v3",
        "SQL injection in lookup",
        json!({}),
    );
    history.runs.swap(1, 2);
    history.links.swap(1, 2);
    assert_eq!(history.problems(), ["open HIGH"]);
}
