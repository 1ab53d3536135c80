//! Edits a target's seeds with words from its dictionary. Most edits keep JSON well-formed, so they get past the parser.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use std::fs;
use std::path::Path;

pub fn edited_seeds(target: &str) -> impl Strategy<Value = String> + use<> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/properties");
    let files = fs::read_dir(folder.join("seeds").join(target)).unwrap();
    let mut seeds: Vec<_> = files
        .map(|file| fs::read_to_string(file.unwrap().path()).unwrap())
        .collect();
    seeds.sort();
    let dictionary =
        fs::read_to_string(folder.join(format!("dictionaries/{target}.dict"))).unwrap();
    let word = select(Vec::from_iter(dictionary.lines().map(unquote)));
    let edits = prop::collection::vec((0..4_u8, any::<Index>(), word.clone(), word), 0..5);
    (select(seeds), edits).prop_map(|(mut text, edits)| {
        edits
            .iter()
            .for_each(|(kind, place, word, other)| edit(&mut text, *kind, place, word, other));
        text
    })
}

fn edit(text: &mut String, kind: u8, place: &Index, word: &str, other: &str) {
    let places = |mark| Vec::from_iter(text.match_indices(mark).map(|(at, _)| at + 1));
    let (quotes, objects) = (places('"'), places('{'));
    let strings = Vec::from_iter(
        quotes
            .chunks_exact(2)
            .map(|quotes| quotes[0]..quotes[1] - 1),
    );
    let bare = word.trim_matches('"');
    match kind {
        0 if !strings.is_empty() => text.replace_range(place.get(&strings).clone(), bare),
        1 if !strings.is_empty() => text.insert_str(place.get(&strings).start, bare),
        2 if !objects.is_empty() => {
            text.insert_str(*place.get(&objects), &format!("\"{bare}\":{other},"))
        }
        _ => text.insert_str(
            text.floor_char_boundary(place.index(text.len() + 1)),
            &[word, other].concat(),
        ),
    }
}

/// A line of a libFuzzer dictionary: quoted, with `\"`, `\\` and `\xNN` escapes.
fn unquote(line: &str) -> String {
    let (mut rest, mut word) = (&line.as_bytes()[1..line.len() - 1], Vec::new());
    loop {
        let byte;
        (byte, rest) = match rest {
            [] => return String::from_utf8(word).unwrap(),
            [b'\\', b'x', high, low, after @ ..] => (hex::decode([*high, *low]).unwrap()[0], after),
            [b'\\', byte, after @ ..] | [byte, after @ ..] => (*byte, after),
        };
        word.push(byte);
    }
}
