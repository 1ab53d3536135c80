//! Single decisions of the public API, at their edges. Properties say what never happens; these say what does.

mod config;
mod conversation;
mod egress;
mod events;
mod gate;
mod text;
mod visibility;

use extrev_policy::secrets::{KnownValues, Redactor};

const SECRET: &str = "made-up-Walnut-5512";
const REDACTED: &str = "[REDACTED:credential]";

fn redactor() -> Redactor {
    let mut known = KnownValues::default();
    known.add_credential(SECRET.as_bytes());
    Redactor::new(known)
}
