//! What must hold for any input, one function for each fuzz target. The property tests and `fuzz/` both call these.
//!
//! Each panics when a property fails, and returns whether the input was accepted. The limits and lists are spelled
//! out again here, so that a change to the product's own cannot move the check with it.

pub mod broker;
pub mod config;
pub mod events;
pub mod fence;
pub mod gate;
pub mod history;
mod planted;

/// Nothing that a terminal acts on, that hides or reorders text, or that reads as a fence tag.
fn assert_plain(text: &str, allowed_controls: &str) {
    let hides = |c| {
        matches!(c, '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}')
            || ('\u{e0000}'..='\u{e007f}').contains(&c)
    };
    assert!(
        !text.contains(|c: char| (c.is_control() || hides(c)) && !allowed_controls.contains(c)),
        "{text:?}"
    );
    assert_eq!(tags(text), 0, "{text:?}");
}

/// How often text opens or closes something that a reader could take for a fence.
fn tags(text: &str) -> usize {
    let name = |rest: &str| {
        rest.trim_start_matches(['/', ' '])
            .get(..9)
            .is_some_and(|name| name.eq_ignore_ascii_case("untrusted"))
    };
    text.split('<').skip(1).filter(|rest| name(rest)).count()
}
