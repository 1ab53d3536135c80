//! A pass needs evidence, and the earlier rounds, all of them.

use crate::written::{Written, named, subject};
use extrev_policy::outcome::Cause;
use extrev_record::chain::{Basis, journal};
use extrev_record::gap::Gap;
use extrev_record::subject::SubjectNote;
use extrev_record::verdict::{Verdict, VerdictKind};
use serde_json::{Value, json};

fn of(runs: &[Value]) -> Verdict {
    let mut history = Written::default();
    for fields in runs {
        history = history.record(subject("v1"), fields.clone());
    }
    history.verdict("v1")
}

fn blocked() -> Written {
    Written::default().review("v1", "completed", "BLOCKING")
}

fn incomplete(gap: Gap) -> Verdict {
    Verdict::Incomplete(vec![gap])
}

#[test]
fn only_a_completed_review_of_this_content_signs_off() {
    let clean = Written::default().review("v1", "completed", "LOW");
    assert_eq!(clean.verdict("v1"), Verdict::Pass);
    assert_eq!(clean.verdict("v2"), Verdict::NotReviewed(Cause::NeverAsked));
    assert_eq!(
        of(&[json!({"status": "error", "cause": "quota"})]),
        Verdict::NotReviewed(Cause::Quota)
    );
    let committed_by_another = clean.with_journal_of(&Written::default());
    assert_eq!(
        committed_by_another.verdict("v1"),
        Verdict::NotReviewed(Cause::NeverAsked)
    );
}

#[test]
fn a_blocker_stands_until_the_writer_rejects_it() {
    let kind = |history: Written| history.verdict("v1").kind();
    assert_eq!(kind(blocked()), VerdictKind::Open);
    assert_eq!(
        kind(blocked().review("v1", "completed", "LOW")),
        VerdictKind::Open
    );
    assert_eq!(
        kind(blocked().reject_first().with_journal_of(&blocked())),
        VerdictKind::Open
    );
    assert_eq!(kind(blocked().reject_first()), VerdictKind::Pass);
}

#[test]
fn a_review_with_a_hole_in_it_does_not_sign_off() {
    let codex = || "codex".to_owned();
    let holes = [
        (json!({"losses": {"invalid": 1}}), Gap::AnswerLost(codex())),
        (
            json!({"receipt": {"delivery": "not_sent"}}),
            Gap::NotSent(codex()),
        ),
        (
            json!({"receipt": {"delivery": "unopened"}}),
            Gap::InputUnopened(codex()),
        ),
        (json!({"receipt": {"delivery": "too_large"}}), Gap::TooLarge),
        (json!({"receipt": null}), Gap::NotVouchedFor),
        (
            json!({"receipt": {"delivery": "a word of a later version"}}),
            Gap::NotVouchedFor,
        ),
    ];
    for (fields, gap) in holes {
        assert_eq!(of(&[json!({}), fields.clone()]), incomplete(gap));
        assert_eq!(of(&[fields, json!({})]), Verdict::Pass);
    }
}

#[test]
fn findings_over_the_cap_are_a_gap_only_if_they_may_be_severe() {
    let capped =
        |severity| json!({"losses": {"over_cap": 1}, "findings": [{"severity": severity}]});
    assert_eq!(of(&[capped("MEDIUM")]), Verdict::Pass);
    assert_eq!(
        of(&[capped("HIGH")]),
        incomplete(Gap::AnswerLost("codex".into()))
    );
}

#[test]
fn each_member_of_a_panel_must_have_answered_on_this_content() {
    let member = |group, reviewer, status| json!({"group": group, "panel": ["codex", "claude"], "reviewer": reviewer, "status": status});
    let half = [
        member("g", "codex", "completed"),
        member("g", "claude", "error"),
    ];
    assert_eq!(
        of(&half[..1]),
        incomplete(Gap::MemberMissing("claude".into()))
    );
    assert_eq!(of(&half), incomplete(Gap::MemberFailed("claude".into())));
    let other_half = [
        member("h", "codex", "error"),
        member("h", "claude", "completed"),
    ];
    assert_eq!(of(&[&half[..], &other_half].concat()), Verdict::Pass);
    assert_eq!(of(&[&half[..], &[json!({})]].concat()), Verdict::Pass);
}

#[test]
fn the_files_of_a_change_must_add_up() {
    let change = |changed| SubjectNote {
        files_changed: Some(changed),
        files_reviewed: 1,
        left_out: [("logo.png".into(), "binary".into())].into(),
        ..named("change:main", "v1")
    };
    let verdict = |changed| {
        Written::default()
            .record(change(changed), json!({}))
            .verdict_on(&change(changed))
    };
    assert_eq!(verdict(2), Verdict::Pass);
    assert_eq!(verdict(3), incomplete(Gap::FilesUnaccountedFor));
}

#[test]
fn a_change_that_no_model_could_read_passes_and_an_empty_one_does_not() {
    let empty = named("change:main", "v1");
    let picture = SubjectNote {
        left_out: [("logo.png".into(), "binary".into())].into(),
        ..empty.clone()
    };
    let program = SubjectNote {
        self_hidden: vec!["logo.png".into()],
        ..picture.clone()
    };
    let verdicts = [empty, picture, program].map(|change| Written::default().verdict_on(&change));
    let expected = [
        Verdict::NotReviewed(Cause::NothingToReview),
        Verdict::Pass,
        incomplete(Gap::FilesHeldBack(1)),
    ];
    assert_eq!(verdicts, expected);
}

#[test]
fn a_lost_record_is_a_gap_on_its_subject_until_exactly_that_loss_is_accepted() {
    let whole = blocked()
        .reject_first()
        .review("v2", "completed", "LOW")
        .record(named("spec:b", "w1"), json!({}));
    assert_eq!(whole.verdict("v2"), Verdict::Pass);
    let harms: [fn(&mut Written); 5] = [
        |history| drop(history.runs.remove(0)),
        |history| drop(history.links.remove(0)),
        |history| drop(history.links.remove(1)),
        |history| history.runs[0]["findings"] = json!([]),
        |history| history.links[0].prev = "other".into(),
    ];
    for harm in harms {
        let mut history = whole.clone();
        harm(&mut history);
        assert_eq!(
            history.verdict("v2"),
            incomplete(Gap::RecordsLost(vec!["run-0".into()]))
        );
        assert_eq!(history.verdict_on(&named("spec:b", "w1")), Verdict::Pass);

        for fault in history.verify(Basis::Journal(&history.journal)).faults {
            history.journal += &journal::acceptance(&fault);
        }
        assert_eq!(history.verdict("v2").gaps(), []);
        history.links.pop();
        history.links.pop();
        assert_ne!(history.verdict("v2"), Verdict::Pass);
    }
}

#[test]
fn what_a_later_version_fixed_is_open_in_the_earlier_one() {
    let fixed = json!({"run_id": "run-0", "state": "fixed", "finding": {"id": "EXT-1"}});
    let history = blocked()
        .record(subject("v2"), json!({}))
        .record(subject("v3"), json!({"carried": [fixed]}));
    let kinds = ["v1", "v2", "v3"].map(|content| history.verdict(content).kind());
    assert_eq!(
        kinds,
        [VerdictKind::Open, VerdictKind::Open, VerdictKind::Pass]
    );
}

#[test]
fn rounds_are_those_of_one_name_and_of_its_contents_under_another() {
    let kind = |key, content| {
        let history = blocked().round(named(key, content), json!({}), &[]).round(
            named(key, "v9"),
            json!({}),
            &[],
        );
        history.verdict_on(&named(key, "v9")).kind()
    };
    assert_eq!(kind("spec:moved", "v1"), VerdictKind::Open);
    assert_eq!(kind("spec:ab", "v2"), VerdictKind::Pass);
    assert_eq!(kind("plan:a", "v1"), VerdictKind::Pass);
}

#[test]
fn a_planted_run_brings_in_no_fix_from_another_line() {
    let id = blocked().first_id();
    let fork = |content| named("spec:b", content);
    let own = blocked()
        .round(fork("v1"), json!({}), &[])
        .round(fork("v2"), json!({}), &[id])
        .round(subject("v3"), json!({}), &[]);
    assert_eq!(own.verdict_on(&fork("v2")).kind(), VerdictKind::Pass);
    let plants = [
        (
            subject("x"),
            json!({"status": "error", "follows": ["run-2"]}),
        ),
        (subject("v2"), json!({"status": "error"})),
        (fork("v3"), json!({"status": "error"})),
    ];
    for (subject, fields) in plants {
        let planted = own.clone().record(subject, fields).with_journal_of(&own);
        assert_eq!(planted.verdict("v3").kind(), VerdictKind::Open);
    }
}
