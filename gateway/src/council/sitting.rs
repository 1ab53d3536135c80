//! The order of a council's messages, and what each speaker is shown.

use super::{CHECK, FINAL, Minutes, OPENING, QUESTION, Request, Verdict};
use crate::history::{self, History, Recorded};
use crate::prompt::Question;
use crate::run::{self, Observer, Seat, Stage};
use crate::subject::Document;
use extrev_policy::outcome::Kind;

use extrev_record::run::Run;
use serde_json::json;

/// Each step returns `None` once a message has failed, which ends the council.
pub struct Sitting<'a> {
    pub stage: &'a Stage<'a>,
    pub history: History<'a>,
    pub blank: Run,
    pub wait: bool,
    pub observer: &'a dyn Observer,
    pub minutes: Minutes,
}

impl Sitting<'_> {
    pub fn debate(&mut self, seats: &[Seat], rounds: usize) -> Option<Verdict> {
        self.note(QUESTION, self.stage.text(), false)?;
        self.start_result();
        self.speak(OPENING, seats)?;
        if rounds == 0 {
            return Some(Verdict::Independent);
        }
        let mut agreed = false;
        while !agreed && self.minutes.rounds < rounds {
            self.start_result();
            agreed = self.round(seats)?;
        }
        // Without agreement, the last round says what is disputed, and so it stays in the result.
        if agreed {
            self.start_result();
        }
        self.speak(FINAL, &seats[..1])?;
        Some(if self.speak(CHECK, &seats[1..])? && agreed {
            Verdict::Agreed
        } else {
            Verdict::Disagreed
        })
    }

    pub fn with_caller(
        &mut self,
        seats: &[Seat],
        position: &str,
        request: &Request,
    ) -> Option<Verdict> {
        if self.minutes.messages.is_empty() {
            self.note(QUESTION, self.stage.text(), false)?;
            self.note(OPENING, position, false)?;
            self.start_result();
            return self.speak(OPENING, seats).map(|_| Verdict::Open);
        }
        self.note(
            &format!("round {}", self.minutes.rounds + 1),
            position,
            request.agree,
        )?;
        self.start_result();
        Some(match self.round(seats)? && request.agree {
            true => Verdict::Agreed,
            false if self.minutes.rounds >= request.rounds => Verdict::Disagreed,
            false => Verdict::Open,
        })
    }

    /// One after another: members who replied at once could each adopt the position that the other has just left.
    fn round(&mut self, seats: &[Seat]) -> Option<bool> {
        self.minutes.rounds += 1;
        let step = format!("round {}", self.minutes.rounds);
        seats.chunks(1).try_fold(true, |agreed, seat| {
            Some(self.speak(&step, seat)? && agreed)
        })
    }

    /// Asks these members at once. Returns whether they all agree.
    fn speak(&mut self, step: &str, seats: &[Seat]) -> Option<bool> {
        let said = run::in_parallel(seats.len(), |at| {
            let question = question_for(step, &self.minutes.messages, Some(&seats[at]));
            self.history.record(self.stage.consult(
                &seats[at],
                &question,
                self.run(step),
                self.wait,
                self.observer,
            ))
        });
        let verdict = said
            .iter()
            .all(Recorded::succeeded)
            .then(|| said.iter().all(|said| said.run().prose.agree == Some(true)));
        self.minutes.messages.extend(said);
        verdict
    }

    /// Records the caller's own words. They pass the gate too, since a member will read them.
    fn note(&mut self, step: &str, words: &str, agree: bool) -> Option<()> {
        let run = Run {
            reported_by_caller: true,
            ..self.run(step)
        };
        let recorded = self.history.record(
            self.stage
                .gate_words(run, &json!({"answer": words, "agree": agree})),
        );
        let succeeded = recorded.succeeded();
        self.minutes.messages.push(recorded);
        succeeded.then_some(())
    }

    fn run(&self, step: &str) -> Run {
        Run {
            step: step.into(),
            timestamp: history::timestamp(),
            ..self.blank.clone()
        }
    }

    fn start_result(&mut self) {
        self.minutes.result_from = self.minutes.messages.len();
    }
}

/// An opening is written without sight of any other message.
pub fn question_for(step: &str, messages: &[Recorded], seat: Option<&Seat>) -> Question {
    let turn = match step {
        OPENING => include_str!("../../prompts/council/opening.md"),
        FINAL => include_str!("../../prompts/council/final.md"),
        CHECK => include_str!("../../prompts/council/check.md"),
        _ => include_str!("../../prompts/council/round.md"),
    };
    let me = seat.map(|seat| seat.member.name());
    let shown = messages
        .iter()
        .map(Recorded::run)
        .filter(|run| step != OPENING && run.step != QUESTION);
    let input = |run: &Run| {
        let who = if !run.reported_by_caller && Some(run.member()) == me {
            "you".into()
        } else {
            run.speaker()
        };
        let stance = if run.step == OPENING {
            String::new()
        } else {
            format!("agree: {}\n", run.prose.agree == Some(true))
        };
        let sections = run
            .prose
            .sections()
            .into_iter()
            .map(|(label, text)| format!("{label}:\n{text}\n"));
        Document {
            name: format!("{}, by {who}", run.step),
            text: stance + &String::from_iter(sections),
        }
    };
    let instructions = format!(
        "{}\n{turn}",
        include_str!("../../prompts/council/member.md")
    );
    Question {
        kind: Kind::Council,
        instructions,
        inputs: shown.map(input).collect(),
        rated: false,
        earlier: String::new(),
    }
}
