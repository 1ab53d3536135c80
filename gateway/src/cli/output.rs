//! Standard output, which may be a terminal, a pipe, or gone.

use crate::error::{Context, Exit, Result};
use crate::report::Format;
use crate::report::terminal::WARN;
use std::io::{self, ErrorKind, IsTerminal, Write};

/// Text for a person on a terminal, and the fenced form for whatever reads a pipe.
pub fn default_format() -> Format {
    if io::stdout().is_terminal() {
        Format::Text
    } else {
        Format::Fenced
    }
}

/// Colours are dropped where they are not wanted.
pub fn write(text: &str) -> io::Result<()> {
    // Stripping costs a pass over the text and a write for each stretch of it.
    if !text.contains('\x1b')
        || anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never
    {
        return io::stdout()
            .lock()
            .write_all(text.as_bytes())
            .and_then(|()| io::stdout().flush());
    }
    write(&anstream::adapter::strip_str(text).to_string())
}

/// For output that can be had again, so a reader that stops early, as `head` does, is no error.
pub fn print(text: &str) -> Result<Exit> {
    match write(text) {
        Err(fault) if fault.kind() == ErrorKind::BrokenPipe => Ok(Exit::Done),
        written => written.step("write the output").map(|()| Exit::Done),
    }
}

pub fn warn(message: &str) {
    let _ = writeln!(anstream::stderr(), "{WARN}warning:{WARN:#} {message}");
}
