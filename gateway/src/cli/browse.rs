//! `list`, `findings`, `stats`, `triage` and `view`.

use super::output;
use crate::error::{Context, Exit, Result, shown};
use crate::history::History;
use crate::query::listing::{self, Listing};
use crate::query::{Filter, Format, triage};
use crate::view;
use crate::workspace::Workspace;
use anstream::{AutoStream, ColorChoice};
use extrev_record::timeline::Timeline;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::PathBuf;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the runs, newest first
    List(Listing),
    /// List the problems that are open or dismissed, newest first
    Findings(Listing),
    /// Compare reviewers and roles: runs, failures, time, tokens, problems accepted, evidence found
    Stats {
        #[arg(long, default_value = "table")]
        format: Format,
        #[command(flatten)]
        filter: Filter,
    },
    /// Go through the problems that await a decision, with a key for each disposition
    Triage(Filter),
    /// Read the history and decide on problems in a browser
    View {
        /// The port on 127.0.0.1 [default: a free one]
        #[arg(
            long,
            default_value_t = 0,
            hide_default_value = true,
            conflicts_with = "export"
        )]
        port: u16,
        /// Write one static page instead, such as for a CI artifact; - is standard output
        #[arg(long, value_name = "FILE")]
        export: Option<PathBuf>,
        /// How many of the newest runs the export holds; 0 for all
        #[arg(long, value_name = "N", default_value_t = 100, requires = "export")]
        limit: usize,
    },
}

impl Command {
    pub fn run(self, workspace: &Workspace) -> Result<Exit> {
        let history = History::of(workspace);
        match self {
            Self::List(listing) => answer(history, |out, timeline| listing.runs(out, timeline)),
            Self::Findings(listing) => {
                answer(history, |out, timeline| listing.findings(out, timeline))
            }
            Self::Stats { format, filter } => answer(history, |out, timeline| {
                listing::stats(out, timeline, &filter, format)
            }),
            Self::Triage(filter) => {
                triage::run(history, &filter.undecided_by_default()).map(|()| Exit::Done)
            }
            Self::View {
                export: Some(file),
                limit,
                ..
            } if file.as_os_str() == "-" => output::print(&view::static_page(workspace, limit)?),
            Self::View {
                export: Some(file),
                limit,
                ..
            } => {
                view::export(workspace, &file, limit)?;
                output::print(&format!("Wrote {}\n", shown(&file)))
            }
            Self::View { port, .. } => {
                let server = view::Server::bind(workspace, port)?;
                output::print(&format!("{}\n", server.url()))?;
                let _ = writeln!(
                    io::stderr(),
                    "Whoever has this address can read and decide. Ctrl-C stops the server."
                );
                server.serve().map(|()| Exit::Done)
            }
        }
    }
}

/// Streams an answer, which may be as large as the history. A reader that stops early is no error.
fn answer(
    history: History,
    write: impl FnOnce(&mut dyn Write, &Timeline) -> io::Result<()>,
) -> Result<Exit> {
    let buffered: Box<dyn Write> = Box::new(BufWriter::with_capacity(64 << 10, io::stdout()));
    let colours = AutoStream::choice(&io::stdout()) != ColorChoice::Never;
    let mut out = if colours {
        AutoStream::always_ansi(buffered)
    } else {
        AutoStream::never(buffered)
    };
    match write(&mut out, &history.timeline()?).and_then(|()| out.flush()) {
        Err(fault) if fault.kind() == ErrorKind::BrokenPipe => Ok(Exit::Done),
        written => written.step("write the output").map(|()| Exit::Done),
    }
}
