use extrev_policy::patterns::Patterns;
use extrev_policy::visibility::{self, Visibility};

#[test]
fn an_archive_is_known_by_its_start() {
    assert!(
        [&b"\x1f\x8b\x08\0"[..], b"PK\x03\x04a", b"BZh91AY&SYa"]
            .into_iter()
            .all(visibility::is_archive)
    );
    assert!(
        ![&b""[..], b"PKG-INFO", b"BZh is a word", b"abcd1AY&SY"]
            .into_iter()
            .any(visibility::is_archive)
    );
}

#[test]
fn the_users_and_another_projects_patterns_hide_too() {
    let patterns = |pattern| Patterns::new("hide", [pattern]).unwrap();
    let others = vec![(b"apps/".to_vec(), patterns("*.sql"))];
    let rules = Visibility {
        user: patterns("*.csv"),
        others,
        ..Visibility::default()
    };
    let hidden =
        ["a.csv", "apps/web/a.sql", "a.sql"].map(|path| rules.withheld(path.as_bytes()).is_some());
    assert_eq!(hidden, [true, true, false]);
}

#[test]
fn correctless_records_are_withheld_and_its_other_files_are_not() {
    let hidden = |path: &str| Visibility::default().withheld(path.as_bytes()).is_some();
    assert!(hidden(".correctless/meta/external-review-history.json"));
    let others = [
        ".correctless/external-review-run.sh",
        ".correctless/external-review-a.md",
        ".correctless/a.json",
    ];
    assert!(
        !others
            .into_iter()
            .chain(["src/external-review-a.json"])
            .any(hidden)
    );
}

#[test]
fn a_pattern_that_git_would_pass_over_still_hides_what_its_author_meant() {
    for (pattern, path) in [
        ("*.{sql,csv}", "a/b.csv"),
        ("./data", "data/a"),
        ("#notes#", "a/#notes#"),
        ("data//", "data/a"),
        ("data\r\n", "data"),
    ] {
        let patterns = Patterns::new("hide", [pattern]).unwrap();
        assert!(patterns.matches(path.as_bytes()), "{pattern}");
        assert!(!patterns.matches(b"a/other"), "{pattern}");
    }
}

#[test]
fn a_pattern_that_could_hide_nothing_is_refused() {
    for pattern in ["", " ", "/", "./", "!a", "[a", "a\\", "[[:punct:]]"] {
        assert!(Patterns::new("hide", [pattern]).is_err(), "{pattern:?}");
    }
}
