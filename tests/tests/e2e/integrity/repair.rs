use super::*;
use extrev_record::history::{Document, Sides};

fn originals(project: &Project) -> Vec<Vec<u8>> {
    let files = fs::read_dir(project.history_file().parent().unwrap())
        .unwrap()
        .map(|entry| entry.unwrap().path());
    files
        .filter(|path| path.to_str().unwrap().contains(".damaged-"))
        .map(|path| fs::read(path).unwrap())
        .collect()
}

#[test]
fn a_cut_at_any_byte_loses_only_the_records_that_it_reached() {
    let project = chained();
    let compact = text(&project);
    edit(&project, |history| {
        history["reviews"][0]["odd"] = json!([-1.5e300, true, null, "\u{1}"])
    });
    for whole in [compact, text(&project)] {
        let document: Document = Document::parse(Some(whole.as_bytes())).unwrap();
        let records = |d: &Document| {
            Vec::from_iter(
                d.chain
                    .iter()
                    .chain(&d.runs)
                    .map(|raw| raw.get().to_owned()),
            )
        };
        let all = records(&document);
        for cut in 0..whole.len() {
            let salvaged = Sides::of(&whole.as_bytes()[..cut]).unwrap().salvage();
            let salvaged = salvaged.unwrap_or_else(|why| panic!("{why}: cut at {cut}"));
            let ends = document
                .chain
                .iter()
                .chain(&document.runs)
                .map(|raw| raw.get().as_bytes().as_ptr_range().end);
            let whole_ones = ends
                .filter(|end| end.addr() <= whole.as_ptr().addr() + cut)
                .count();
            assert_eq!(
                records(&Document::parse(Some(&salvaged.bytes)).unwrap()),
                all[..whole_ones],
                "cut at {cut}"
            );
        }
    }
}

#[test]
fn a_repair_keeps_the_original_is_on_record_and_names_what_was_lost() {
    let project = chained();
    project
        .extrev(&["repair"])
        .exits(0)
        .says("nothing to repair");
    let cut = [
        &text(&project).as_bytes()[..text(&project).len() - 40],
        &[0; 100],
    ]
    .concat();
    put(&project, &cut);
    verify(&project)
        .exits(1)
        .says("is damaged")
        .says("extrev repair");
    project
        .extrev(&["repair"])
        .exits(0)
        .says("recovered 2 runs");
    assert_eq!(
        (run_ids(&project), originals(&project)),
        (vec!["r1".into(), "r2".into()], vec![cut])
    );
    verify(&project)
        .exits(1)
        .says("repaired at")
        .says("run r3 was removed");
}

#[test]
fn damage_of_another_kind_is_left_alone() {
    let project = chained();
    let broken = text(&project).replacen(r#"{"run_id":"r2","spec"#, r#"{"run_id" "r2","spec"#, 1);
    put(&project, &broken);
    project.extrev(&["repair"]).exits(1).says("line 9");
    assert_eq!((text(&project), originals(&project).len()), (broken, 0));
}

#[test]
fn both_sides_of_a_real_merge_conflict_are_recovered() {
    let forms: [fn(Value) -> String; 2] = [
        |history| format!("{history:#}\n").replace('\n', "\r\n"),
        |h| h.to_string(),
    ];
    for (style, form) in [
        ("merge", None),
        ("diff3", None),
        ("zdiff3", Some(0)),
        ("merge", Some(0)),
        ("diff3", Some(1)),
    ] {
        let project = moved_by_git::tracked();
        let commit = || {
            form.inspect(|form: &usize| {
                put(
                    &project,
                    forms[*form](serde_json::from_str(&text(&project)).unwrap()),
                )
            });
            project.commit("Record");
        };
        commit();
        project.git(&["branch", "side"]);
        for (branch, finding) in [("side", "EXT-001"), ("main", "EXT-002")] {
            project.git(&["checkout", "-q", branch]);
            record(&project, branch);
            project
                .extrev(&[
                    "set-disposition",
                    "r1",
                    finding,
                    "rejected",
                    "--reason",
                    branch,
                ])
                .exits(0);
            commit();
        }
        let style = format!("merge.conflictStyle={style}");
        Ran::from(
            project
                .command("git")
                .args(["-c", &style, "merge", "side"])
                .output()
                .unwrap(),
        )
        .exits(1);
        // With a record on each line, the markers alone are enough.
        if form != Some(0) {
            project.git(&["add", "--all"]);
        }
        project
            .extrev(&["repair"])
            .exits(0)
            .says("merge conflicts")
            .says("recovered 3 runs");
        assert_eq!(run_ids(&project), ["r1", "main", "side"]);
        assert_eq!(
            [0, 1].map(|at| project.runs()[0]["findings"][at]["disposition_reason"].clone()),
            ["side", "main"]
        );
        verify(&project)
            .exits(0)
            .says("3 under the head")
            .never_says("moved by git");
        let head = forget_head(&project);
        project
            .extrev(&["verify", "--head", &head])
            .exits(0)
            .says("3 under the head");
    }
}

#[test]
fn a_damaged_history_is_never_overwritten_and_the_new_result_is_taken_in_later() {
    let project = finding_these(&["LOW"]);
    for damaged in ["", "{\"reviews\": ["] {
        put(&project, damaged);
        project
            .review("codex", &[])
            .exits(3)
            .says("is damaged")
            .says("Paid-for answer")
            .says("unrecorded-");
        project
            .extrev(&["set-disposition", "r1", "EXT-001", "rejected"])
            .exits(2)
            .says("extrev repair");
        assert_eq!(text(&project), damaged);
    }
    project
        .extrev(&["repair"])
        .exits(0)
        .says("took in run spec-")
        .says("2 under the head");
    project
        .extrev(&["verify", "--spec", "spec.md"])
        .exits(0)
        .never_says("kept aside");
}

#[test]
fn a_kept_result_that_was_edited_is_taken_in_and_not_vouched_for() {
    let project = finding_these(&["BLOCKING"]);
    put(&project, "");
    project.review("codex", &[]).exits(3);
    let files = fs::read_dir(project.repo().join(".extrev/artifacts"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let kept = files
        .into_iter()
        .find(|path| path.to_str().unwrap().contains("unrecorded-"))
        .unwrap();
    project.write(&kept, project.read(&kept).replace("BLOCKING", "LOW"));
    project.write(
        kept.with_file_name("external-review-unrecorded-junk.json"),
        "[",
    );
    project
        .extrev(&["repair"])
        .exits(0)
        .says("not known to have written")
        .says("junk.json is not a run");
    verify(&project)
        .exits(1)
        .says("the kept result in run spec-")
        .says("0 under the head, 1 not vouched for");
    project
        .extrev(&["verify", "--spec", "spec.md"])
        .exits(1)
        .says("no review of exactly this content");
}

#[test]
fn markers_inside_a_pretty_printed_run_give_both_runs() {
    let project = Project::with_spec();
    let conflict = "<<<<<<< HEAD\n  \"run_id\": \"a\",\n||||||| base\n=======\n  \"run_id\": \"b\",\n>>>>>>> side\n";
    put(
        &project,
        format!(
            "{{\"reviews\": [\n {{\"run_id\": \"old\"}},\n {{\n{conflict}  \"findings\": []\n }}\n]}}\n"
        ),
    );
    project
        .extrev(&["repair"])
        .exits(0)
        .says("3 unchained")
        .says("no faults");
    assert_eq!(run_ids(&project), ["old", "a", "b"]);
}
