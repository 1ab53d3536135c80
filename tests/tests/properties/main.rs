//! The fuzz targets' properties, on a fixed sample of edits to the fuzz targets' seeds.

mod holds;
mod inputs;

use proptest::test_runner::{Config, RngSeed, TestRunner};
use std::cell::Cell;

const CASES: u32 = 500;

fn hold(target: &str, check: fn(&[u8]) -> bool) {
    let config = Config {
        cases: CASES,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    let accepted = Cell::new(0);
    let outcome = TestRunner::new(config).run(&inputs::edited_seeds(target), |input| {
        accepted.set(accepted.get() + u32::from(check(input.as_bytes())));
        Ok(())
    });
    outcome.unwrap();
    // A parser that refused everything would have every property.
    assert!(
        accepted.get() > CASES / 10,
        "only {} inputs were accepted",
        accepted.get()
    );
}

#[test]
fn no_config_changes_the_read_only_command_line() {
    hold("config", holds::config::check);
}

#[test]
fn what_passes_the_gate_is_bounded_plain_and_redacted() {
    hold("gate", holds::gate::check);
}

#[test]
fn no_text_ends_a_fence_or_starts_a_line() {
    hold("fence", holds::fence::check);
}

#[test]
fn a_stream_reads_the_same_however_it_is_cut() {
    hold("events", holds::events::check);
}

#[test]
fn no_request_leaves_with_a_secret_a_hosted_tool_or_a_stored_reference() {
    hold("broker", holds::broker::check);
}

#[test]
fn a_history_is_written_back_with_the_same_records() {
    hold("history", holds::history::check);
}
