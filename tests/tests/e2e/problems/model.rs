//! Random sequences of rounds, decisions, branches, failures and lost files, against a small model.
//!
//! The gate, the hook, `verify`, `status` and the page must agree with it, and so with each other.
//! `EXTREV_SEQUENCES=200` tries more sequences than CI does.

use super::*;
use crate::browsing::served::Served;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use std::cell::RefCell;
use std::collections::BTreeSet;

const BRANCHES: [&str; 4] = [
    "main",
    "feature/refund-retries",
    "feature/refund",
    "fix/größe\"2",
];

#[derive(Clone, Debug)]
enum Action {
    Edit,
    Switch(usize),
    Rename,
    Review(Round),
    FailToReview,
    Dismiss(Index, bool),
    Accept(Index),
    Reopen(Index),
    LoseHistory,
    AcceptLoss,
}

#[derive(Clone, Debug)]
struct Round {
    by: Caller,
    /// Whether each new problem is a blocker.
    new: Vec<bool>,
    reworded: Option<Index>,
    called_fixed: Option<Index>,
    drops_a_finding: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Caller {
    Gate,
    Panel,
    Hook,
}

fn action() -> impl Strategy<Value = Action> {
    let caller = prop::sample::select(vec![
        Caller::Gate,
        Caller::Gate,
        Caller::Panel,
        Caller::Hook,
    ]);
    let some = |share| prop::option::weighted(share, any::<Index>());
    let new = prop::collection::vec(any::<bool>(), 0..2);
    let round = (caller, new, some(0.3), some(0.5), prop::bool::weighted(0.1)).prop_map(
        |(by, new, reworded, called_fixed, drops_a_finding)| Round {
            by,
            new,
            reworded,
            called_fixed,
            drops_a_finding,
        },
    );
    prop_oneof![
        4 => Just(Action::Edit),
        2 => (0..BRANCHES.len()).prop_map(Action::Switch),
        1 => Just(Action::Rename),
        12 => round.prop_map(Action::Review),
        1 => Just(Action::FailToReview),
        3 => any::<(Index, bool)>().prop_map(|(which, by_run)| Action::Dismiss(which, by_run)),
        1 => any::<Index>().prop_map(Action::Accept),
        2 => any::<Index>().prop_map(Action::Reopen),
        1 => Just(Action::LoseHistory),
        2 => Just(Action::AcceptLoss),
    ]
}

struct Known {
    id: String,
    branch: usize,
    is_blocker: bool,
    is_fixed: bool,
    is_dismissed: bool,
    reported_in_version: u32,
}

/// All that the verdict depends on.
#[derive(Default)]
struct Model {
    branch: usize,
    version: u32,
    problems: Vec<Known>,
    branches_with_records: BTreeSet<usize>,
    branches_with_losses: BTreeSet<usize>,
    /// The last answer on the present content: its run, and whether it was whole.
    answer: Option<(String, bool)>,
}

impl Model {
    fn open(&self) -> impl Iterator<Item = &Known> {
        self.problems
            .iter()
            .filter(|known| !known.is_fixed && !known.is_dismissed)
    }

    fn open_here(&self, only_blockers: bool) -> BTreeSet<&str> {
        let here = self.open().filter(|known| known.branch == self.branch);
        here.filter(|known| known.is_blocker || !only_blockers)
            .map(|known| known.id.as_str())
            .collect()
    }

    fn verdict(&self, only_blockers: bool) -> &'static str {
        match self.answer {
            None => "not_reviewed",
            Some((_, false)) => "incomplete",
            _ if self.branches_with_losses.contains(&self.branch) => "incomplete",
            _ if self.open_here(only_blockers).is_empty() => "pass",
            _ => "open",
        }
    }

    /// One of this branch's problems.
    fn pick(&self, which: Index) -> Option<usize> {
        let here = Vec::from_iter(
            (0..self.problems.len()).filter(|&at| self.problems[at].branch == self.branch),
        );
        (!here.is_empty()).then(|| *which.get(&here))
    }
}

struct World {
    project: Project,
    page: Served,
    names: [String; BRANCHES.len()],
    titles: u32,
    model: Model,
}

impl World {
    fn new() -> Self {
        let project = at_work();
        for branch in &BRANCHES[1..] {
            project.git(&["branch", branch]);
        }
        let page = Served::start(&project);
        Self {
            project,
            page,
            names: BRANCHES.map(String::from),
            titles: 0,
            model: Model::default(),
        }
    }

    fn act(&mut self, action: &Action) {
        let (project, model) = (&self.project, &mut self.model);
        match *action {
            Action::Edit => self.edit(),
            Action::Switch(branch) => {
                project.git(&["switch", "-q", &self.names[branch]]);
                model.branch = branch;
                self.edit();
            }
            Action::Rename => {
                self.names[model.branch] += "-2";
                project.git(&["branch", "-m", &self.names[model.branch]]);
                self.edit();
            }
            Action::Review(ref round) => self.review(round),
            Action::FailToReview => {
                project.fake_codex("exit 1");
                gate(project, &["--diff"]).exits(3);
                model.branches_with_records.insert(model.branch);
            }
            Action::Dismiss(which, by_run) => {
                self.decide(which, if by_run { "deferred" } else { "dismiss" })
            }
            Action::Accept(which) => self.decide(which, "accepted"),
            Action::Reopen(which) => self.decide(which, "reopen"),
            Action::LoseHistory => {
                project.git(&["clean", "-fdXq"]);
                model
                    .branches_with_losses
                    .append(&mut model.branches_with_records);
                model.problems.clear();
                model.answer = None;
            }
            Action::AcceptLoss => {
                project.extrev(&["repair", "--accept", "Cleaned"]);
                model.branches_with_losses.clear();
            }
        }
    }

    fn edit(&mut self) {
        self.model.version += 1;
        self.model.answer = None;
        edit(&self.project, self.model.version);
    }

    fn decide(&mut self, which: Index, how: &str) {
        let Some(at) = self.model.pick(which) else {
            return;
        };
        let known = &mut self.model.problems[at];
        if matches!(how, "dismiss" | "reopen") {
            self.project.extrev(&[how, &known.id]).exits(0);
        } else {
            let listed = all(&self.project)
                .into_iter()
                .find(|problem| problem["problem"] == known.id)
                .unwrap();
            let [run, finding] = ["run_id", "id"].map(|key| listed[key].as_str().unwrap());
            self.project
                .extrev(&["set-disposition", run, finding, how])
                .exits(0);
        }
        known.is_dismissed = matches!(how, "dismiss" | "deferred");
        known.is_fixed &= how != "reopen";
    }

    /// A finding whose title no other has.
    fn finding(&mut self, is_blocker: bool) -> Value {
        self.titles += 1;
        finding(
            if is_blocker { "BLOCKING" } else { "LOW" },
            &format!("T{:04}", self.titles),
        )
    }

    fn review(&mut self, round: &Round) {
        if round.by == Caller::Hook {
            // It reviews no content twice.
            self.edit();
        }
        let reworded = round.reworded.and_then(|which| self.model.pick(which));
        let called_fixed = round.called_fixed.and_then(|which| self.model.pick(which));
        let new: Vec<Value> = round
            .new
            .iter()
            .map(|&is_blocker| self.finding(is_blocker))
            .collect();
        let mut findings = new.clone();
        if let Some(at) = reworded {
            let mut repeat = self.finding(self.model.problems[at].is_blocker);
            repeat["repeats"] = self.model.problems[at].id.as_str().into();
            findings.push(repeat);
        }
        let is_whole = !round.drops_a_finding || findings.is_empty();
        if !is_whole {
            findings.push(json!({"title": "No other field"}));
        }
        let fixed = Vec::from_iter(called_fixed.map(|at| &self.model.problems[at].id));
        self.project
            .fake_answer(&json!({"findings": findings, "fixed": fixed}).to_string());

        let (verdict, blocks) = self.call(round.by);

        let model = &mut self.model;
        if let Some(known) = reworded.map(|at| &mut model.problems[at]) {
            known.is_fixed = false;
            known.reported_in_version = model.version;
        }
        if let Some(known) = called_fixed.map(|at| &mut model.problems[at]) {
            known.is_fixed |=
                is_whole && !known.is_dismissed && known.reported_in_version != model.version;
        }
        for finding in new {
            model.problems.push(Known {
                id: id_of(&self.project, finding["title"].as_str().unwrap()),
                branch: model.branch,
                is_blocker: finding["severity"] == "BLOCKING",
                is_fixed: false,
                is_dismissed: false,
                reported_in_version: model.version,
            });
        }
        model.answer = Some((self.project.last_run_id(), is_whole));
        model.branches_with_records.insert(model.branch);

        assert_eq!(verdict, model.verdict(true), "{:?}", round.by);
        assert!(blocks.is_none_or(|blocks| blocks != model.open_here(true).is_empty()));
    }

    /// The verdict and, from the hook, whether it blocks.
    fn call(&self, by: Caller) -> (String, Option<bool>) {
        if by == Caller::Hook {
            let reply = stop(
                &self.project,
                json!({"session_id": self.model.version.to_string()}),
            );
            let (_, said) = reply["systemMessage"]
                .as_str()
                .unwrap()
                .split_once("changes: ")
                .unwrap();
            return (
                said.split(' ').next().unwrap().into(),
                Some(reply["decision"] == "block"),
            );
        }
        let roles = if by == Caller::Panel {
            "security,tests"
        } else {
            "tests"
        };
        let ran = gate(
            &self.project,
            &["--diff", "--role", roles, "--format", "json"],
        );
        let verdict = ran.json()["verdict"].as_str().unwrap().to_owned();
        ran.exits(match verdict.as_str() {
            "pass" => 0,
            "open" => 1,
            _ => 3,
        });
        (verdict, None)
    }

    fn check(&self) {
        let (project, model) = (&self.project, &self.model);
        let verified = project.extrev(&["verify", "--diff", "--json"]);
        assert_eq!(
            verified.json()["subject"]["verdict"],
            model.verdict(true),
            "verify"
        );
        // It alone fails on a loss anywhere in the history.
        let passes = model.verdict(true) == "pass" && model.branches_with_losses.is_empty();
        verified.exits(if passes { 0 } else { 1 });

        let status = status(project);
        assert_eq!(
            status["subjects"][0]["verdict"],
            model.verdict(false),
            "status"
        );
        let open = status["open"].as_array().unwrap().iter();
        let open: BTreeSet<_> = open
            .map(|problem| problem["problem"].as_str().unwrap())
            .collect();
        assert_eq!(open, model.open_here(false), "status");

        let list = self.page.page("findings?state=open");
        assert_eq!(
            list.matches("<article").count(),
            model.open().count(),
            "the page"
        );
        assert!(model.open().all(|known| list.contains(&known.id)));
        if let Some((run_id, _)) = &model.answer {
            let shown = format!("verdict</p><p class=\"prose\">{}", model.verdict(false));
            assert!(
                self.page.page(&format!("run?id={run_id}")).contains(&shown),
                "the page: {shown}"
            );
        }
    }
}

#[test]
fn the_gate_the_hook_verify_status_and_the_page_agree_with_a_model() {
    let cases = std::env::var("EXTREV_SEQUENCES").map_or(6, |cases| cases.parse().unwrap());
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 60,
        ..Config::default()
    };
    let verdicts = RefCell::new(BTreeSet::new());
    let outcome = TestRunner::new(config).run(&prop::collection::vec(action(), 1..24), |actions| {
        let mut world = World::new();
        for action in &actions {
            world.act(action);
            world.check();
            verdicts.borrow_mut().insert(world.model.verdict(true));
        }
        Ok(())
    });
    outcome.unwrap();
    assert_eq!(verdicts.borrow().len(), 4, "some verdict never came up");
}
