//! No text ends a fence early or starts a line inside one, even text whose author knows the nonce.

use super::{assert_plain, tags};
use extrev_policy::fence::{self, Fence};
use extrev_policy::text;

const NONCE: [u8; 16] = [7; 16];

pub fn check(input: &[u8]) -> bool {
    let text = String::from_utf8_lossy(input);
    answer(&text);
    prompt_input(&text);
    assert_plain(&text::path(input), "");
    assert_plain(&text::markdown(&text), "");
    let shown = text::json(&serde_json::to_string(&text).unwrap());
    assert!(!shown.contains(char::is_control), "{shown:?}");
    assert_eq!(serde_json::from_str::<String>(&shown).unwrap(), text);
    true
}

fn answer(text: &str) {
    let mut fence = Fence::open(NONCE.into());
    fence.item(text);
    fence.prose(text, text);
    let fenced = fence.close();
    let lines: Vec<_> = fenced.split('\n').collect();
    let [opening, _framing, item, label, prose @ .., closing, ""] = &lines[..] else {
        panic!("{fenced:?}")
    };
    let tag = format!("UNTRUSTED_EXTERNAL_REVIEW nonce=\"{}\">", "07".repeat(16));
    assert_eq!(
        [*opening, *closing],
        [format!("<{tag}"), format!("</{tag}")]
    );
    assert!(
        item.starts_with("- ") && label.starts_with("- ["),
        "{fenced:?}"
    );
    assert!(
        prose.iter().all(|line| line.starts_with("  | ")),
        "{fenced:?}"
    );
    for line in [item, label].into_iter().chain(prose) {
        assert_plain(line, "\t");
        assert!(
            !line.contains("##["),
            "a CI runner takes this for a command: {line:?}"
        );
    }
}

fn prompt_input(text: &str) {
    let fenced = fence::input(&NONCE.into(), text, text);
    assert_eq!(tags(&fenced), 2, "{fenced:?}");
    let (opening, rest) = fenced.split_once('\n').unwrap();
    assert_eq!(
        (opening.matches('"').count(), opening.find('>')),
        (4, Some(opening.len() - 1)),
        "{opening:?}"
    );
    let body = rest
        .strip_suffix(&format!(
            "</UNTRUSTED_INPUT nonce=\"{}\">\n",
            "07".repeat(16)
        ))
        .unwrap();
    let visible = |text: &str| {
        text.strip_suffix('\n')
            .unwrap_or(text)
            .replace('\u{200b}', "")
    };
    assert!(body.ends_with('\n'));
    assert_eq!(
        visible(body),
        visible(text),
        "the reviewer must read the input as it is"
    );
}
