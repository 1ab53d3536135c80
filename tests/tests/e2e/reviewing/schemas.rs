//! The schemas in `spec/` are those of the types. `UPDATE_SCHEMAS=1` writes them again.

use super::*;
use extrev_policy::outcome::Kind;
use std::path::{Path, PathBuf};
use std::{env, fs};

fn file(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../spec/{name}.schema.json"))
}

#[test]
fn the_published_schemas_are_current() {
    let answers = Kind::ALL.iter().map(|&kind| {
        (
            format!("answer-{kind}"),
            extrev_policy::answer::schema(kind, false),
        )
    });
    let rated = (
        "answer-review-rated".into(),
        extrev_policy::answer::schema(Kind::Review, true),
    );
    for (name, schema) in answers.chain([rated, ("report".into(), extrev::report::json_schema())]) {
        let current = format!("{schema:#}\n");
        if env::var_os("UPDATE_SCHEMAS").is_some() {
            fs::write(file(&name), &current).unwrap();
        }
        assert!(
            fs::read_to_string(file(&name)).unwrap() == current,
            "{name} is stale; run this with UPDATE_SCHEMAS=1"
        );
    }
}

#[test]
fn real_output_and_the_real_request_fit_the_schemas() {
    let validator = jsonschema::validator_for(&extrev::report::json_schema()).unwrap();
    let project = project();
    project.write("logo.png", b"\0\0\0");
    project.write("a", "a\n");
    for found in [
        vec![finding_with("HIGH", "T", json!({"quote": "token.len()"}))],
        vec![],
        vec![json!(1)],
    ] {
        finds(&project, found);
        let mut report = review(
            &project,
            &["--diff", "--role", "security,tests", "--format", "json"],
        )
        .json();
        validator.validate(&report).unwrap();
        report["findings"][0]["state"] = "gone".into();
        assert!(!validator.is_valid(&report));
    }
    probe(
        &project,
        "for arg; do [ \"$flag\" = --output-schema ] && cat \"$arg\"; flag=$arg; done",
    );
    project.review("codex", &[]).exits(0);
    assert_eq!(
        probed(&project),
        extrev_policy::answer::schema(Kind::Review, false).to_string()
    );
}
