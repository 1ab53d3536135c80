use super::*;
use large_history::Writer;

type Tampering = fn(&mut Value);

const TAMPERINGS: [(Tampering, &str); 9] = [
    (
        |h| h["reviews"][1]["findings"][0]["severity"] = "LOW".into(),
        "run r2 was edited",
    ),
    (|h| drop(list(h, "reviews").remove(1)), "run r2 was removed"),
    (drop_last_run, "run r3 was removed"),
    (|h| list(h, "reviews").swap(1, 2), "run r3 is out of order"),
    (
        |h| h["reviews"] = json!([0, 1, 2, 1].map(|at| &h["reviews"][at])),
        "run r2 is there twice",
    ),
    (|h| drop(list(h, "chain").pop()), "run r3 has no link"),
    (
        |h| h["reviews"][2]["findings"][0]["disposition"] = "rejected".into(),
        "EXT-001 in run r3 was changed outside",
    ),
    (
        |h| h["reviews"][0]["findings"][0]["disposition_reason"] = "So".into(),
        "EXT-001 in run r1 was changed outside",
    ),
    (
        forge_rejection,
        "EXT-001 in run r3 has a link that the head does not vouch for",
    ),
];

#[test]
fn an_untouched_history_passes_and_its_head_is_printed() {
    verify(&Project::with_spec()).exits(0).says("0 runs");
    let project = chained();
    let head = serde_json::from_str::<Value>(&text(&project)).unwrap()["chain"][3]["hash"].clone();
    verify(&project)
        .exits(0)
        .says(&format!("head {}", head.as_str().unwrap()))
        .says("3 runs: 3 under the head");
    let report = project.extrev(&["verify", "--json"]).exits(0).json();
    assert_eq!(
        [&report["ok"], &report["head"], &report["faults"]],
        [&json!(true), &head, &json!([])]
    );
}

#[test]
fn tampering_is_named_and_no_later_write_hides_it_until_it_is_accepted() {
    for (tamper, named) in TAMPERINGS {
        let project = chained();
        edit(&project, tamper);
        verify(&project).exits(1).says(named);

        record(&project, "r4");
        for run_id in run_ids(&project) {
            project
                .extrev(&["set-disposition", &run_id, "EXT-001", "deferred"])
                .exits(0);
        }
        put(&project, text(&project).trim_end().trim_end_matches('}'));
        project
            .extrev(&["repair"])
            .exits(0)
            .says("cut short")
            .says(named);
        verify(&project).exits(1).says(named);

        project
            .extrev(&["repair", "--accept", "My own slip"])
            .exits(0);
        verify(&project)
            .exits(0)
            .says("My own slip")
            .says("accepted: ")
            .says(named);
        edit(&project, |history| {
            history["reviews"][0]["model"] = "other".into()
        });
        verify(&project).exits(1).says("run r1 was edited");
    }
}

#[test]
fn a_removed_file_names_every_record() {
    let project = chained();
    fs::remove_dir_all(project.history_file().parent().unwrap()).unwrap();
    verify(&project)
        .exits(1)
        .says("run r1 was removed")
        .says("run r3 was")
        .says("EXT-001 in run r1 was removed");
    project.extrev(&["repair", "--accept", " "]).exits(2);
    project
        .extrev(&["repair", "--accept", "Starting anew"])
        .exits(0);
    verify(&project).exits(0);
    project
        .extrev(&["repair", "--accept", "Again"])
        .exits(1)
        .says("no fault");
}

#[test]
fn a_chain_that_was_rewritten_whole_passes_only_where_there_is_no_head() {
    let (project, other) = (chained(), Project::with_spec());
    let original = text(&project);
    ["r2", "r3"]
        .into_iter()
        .for_each(|run_id| record(&other, run_id));
    put(&project, text(&other));
    verify(&project).exits(1).says("run r1 was removed");

    put(&project, original);
    let head = forget_head(&project);
    project
        .extrev(&["verify", "--head", &head])
        .exits(0)
        .says("3 under the head")
        .never_says("no head");
    put(&project, text(&other));
    verify(&project)
        .exits(0)
        .says("no head on this machine")
        .says("2 not vouched for");
    project
        .extrev(&["verify", "--head", &head])
        .exits(1)
        .says(&format!("the head {head} was removed"));
    project
        .extrev(&["verify", "--head", "abc"])
        .exits(2)
        .says("64 hex digits");

    record(&project, "r4");
    verify(&project)
        .exits(0)
        .says("1 under the head, 2 not vouched for");
}

#[test]
fn reformatting_is_not_tampering() {
    let project = chained();
    let original = text(&project);
    let mut sorted: Value = serde_json::from_str(&original).unwrap();
    sorted.sort_all_objects();
    let escaped = original
        .replace('é', "\\u00E9")
        .replace('/', "\\/")
        .replace('🔑', "\\ud83d\\udd11");
    for (n, form) in [
        sorted.to_string(),
        format!("\u{feff}{sorted:#}").replace('\n', "\r\n"),
        escaped,
    ]
    .iter()
    .enumerate()
    {
        assert_ne!(*form, original);
        put(&project, form);
        verify(&project).exits(0).says("3 under the head");
        if n == 2 {
            project
                .extrev(&["set-disposition", "r2", "EXT-002", "accepted"])
                .exits(0);
            verify(&project).exits(0);
        }
    }
}

#[test]
fn a_duplicate_key_is_tampering_and_a_disposition_does_not_tidy_it_away() {
    let project = chained();
    let original = text(&project);
    put(
        &project,
        original.replacen(
            r#""severity":"BLOCKING""#,
            r#""severity":"LOW","severity":"BLOCKING""#,
            1,
        ),
    );
    project
        .extrev(&["set-disposition", "r1", "EXT-001", "accepted"])
        .exits(0);
    verify(&project).exits(1).says("run r1 has a duplicate key");
    put(&project, original.replacen('{', r#"{"reviews": [],"#, 1));
    verify(&project).exits(1).says("cannot be read past line");
}

#[test]
fn the_scripts_records_are_unchained_and_not_faults() {
    let project = Project::with_spec();
    large_history::write(&project, 5, Writer::Script);
    verify(&project).exits(0).says("5 unchained");
    record(&project, "r1");
    project
        .extrev(&[
            "set-disposition",
            &large_history::run_id(2),
            "EXT-002",
            "rejected",
        ])
        .exits(0);
    edit(&project, |history| {
        list(history, "reviews").push(json!({"run_id": "later", "findings": 3}))
    });
    verify(&project)
        .exits(0)
        .says("1 under the head, 0 not vouched for, 6 unchained");
    edit(&project, |history| {
        history["reviews"][2]["findings"][1]["disposition"] = "accepted".into()
    });
    verify(&project).exits(1).says("was changed outside extrev");
}

#[test]
fn a_long_history_verifies_and_a_long_list_of_faults_is_cut() {
    let project = finding_these(&[]);
    large_history::write(&project, 1100, Writer::Extrev);
    project
        .review("codex", &[])
        .exits(0)
        .never_says("changed or removed");
    verify(&project).exits(0).says("1101 under the head");
    fs::remove_file(project.history_file()).unwrap();
    verify(&project).exits(1).says("and 1081 more");
}

#[test]
fn text_from_the_history_cannot_drive_the_terminal() {
    let project = chained();
    edit(&project, |history| {
        history["reviews"][0]["run_id"] = "x\u{1b}[2J\u{9b}\nno faults".into()
    });
    verify(&project)
        .exits(1)
        .never_says("\u{1b}")
        .never_says("\u{9b}")
        .never_says("\nno faults");
}
