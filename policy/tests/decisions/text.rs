use extrev_policy::text;

#[test]
fn no_line_reads_as_a_command_to_a_ci_runner() {
    assert_eq!(text::no_command("  ::error::x"), "  :\u{200b}:error::x");
    assert_eq!(text::no_command("std::fmt"), "std::fmt");
}

#[test]
fn markdown_breaks_emphasis_and_pictures_and_leaves_ordinary_text() {
    assert_eq!(text::markdown("_a a_ :x:"), "\\_a a\\_ :\u{200b}x:");
    for ordinary in [
        "a_b",
        "file.rs:12",
        "a : b",
        "new.rs",
        "wwwx",
        "utf-8",
        "high-level",
    ] {
        assert_eq!(text::markdown(ordinary), ordinary);
    }
}

#[test]
fn json_escapes_only_what_hides_or_breaks_text() {
    assert_eq!(
        text::json("[\n\"é\u{202e}\u{2028}\u{9b}\"]"),
        "[\n\"é\\u202e\\u2028\\u009b\"]"
    );
}

#[test]
fn words_ignore_case_spacing_and_punctuation() {
    assert_eq!(
        Vec::from_iter(text::words(" Use-after  FREE, été!")),
        ["use", "after", "free", "été"]
    );
}
