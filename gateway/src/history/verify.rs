//! Gathers what verification needs. It takes no lock and writes nothing.

use super::{History, commits};
use crate::error::{Result, shown};
use extrev_policy::text;
use extrev_record::chain::{self, Basis, Fault, Harm, Report, StoredLink, StoredRun};
use extrev_record::history::Document;
use extrev_record::timeline::Timeline;
use rayon::prelude::*;

pub struct Verified {
    pub report: Report,
    /// Present if it was asked for and the file is not damaged.
    pub timeline: Option<Timeline>,
}

impl History<'_> {
    /// A given `head` takes the place of the user's journal.
    pub fn verify(&self, head: Option<&str>, with_timeline: bool) -> Result<Verified> {
        let journal = self.journal()?;
        let before = journal.length();
        let bytes = self.read()?;
        let journal = if head.is_some() {
            String::new()
        } else {
            chain::journal::between(before, journal.read()?)
        };
        let basis = head.map_or(Basis::Journal(&journal), Basis::Head);
        let of_file =
            |harm, path| Fault::new(harm, "", &format!("the history {}", shown(path)), &[]);
        let document: Document = match Document::parse(bytes.as_deref()) {
            Ok(document) => document,
            Err(why) => {
                let faults = vec![of_file(Harm::Damaged, self.workspace.history_file()?)];
                return Ok(Verified {
                    report: Report {
                        faults,
                        notes: vec![why.to_string()],
                        ..Report::default()
                    },
                    timeline: None,
                });
            }
        };
        let (links, runs): (Vec<_>, Vec<_>) = rayon::join(
            || {
                document
                    .chain
                    .par_iter()
                    .map(|raw| StoredLink::read(raw.get()))
                    .collect()
            },
            || {
                document
                    .runs
                    .par_iter()
                    .map(|raw| StoredRun::read(raw.get()))
                    .collect()
            },
        );
        let mut others = self.lost_results(&journal, &links);
        if document.is_ambiguous() {
            others.push(Fault::new(Harm::Ambiguous, "", "the history", &[]));
        }
        let mut report = chain::verify(&links, &runs, basis, others);
        if head.is_some() && bytes.is_none() {
            let file = shown(self.workspace.history_file()?);
            report.notes.push(format!(
                "there is no history at {file}; if git ignores it, commit it with `git add -f`"
            ));
        }
        match commits::holding(self.workspace, &report.faults) {
            Ok(commits) => commits.iter().for_each(|commits| report.explain(commits)),
            Err(fault) => report.notes.push(format!(
                "whether git moved the history is not known: {fault}"
            )),
        }
        if let kept @ 1.. = self.kept_files().len() {
            report.notes.push(format!(
                "kept aside: {}; `extrev repair` takes them in",
                text::count(kept, "result")
            ));
        }
        let timeline = with_timeline.then(|| self.timeline_of(&document, basis));
        Ok(Verified { report, timeline })
    }
}
