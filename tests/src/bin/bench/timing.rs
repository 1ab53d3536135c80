//! Medians of interleaved runs, so that a busy moment slows both sides alike.

use std::fs;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

/// Sets up whatever it needs, and returns the time of the work alone.
pub type Trial<'a> = &'a dyn Fn() -> Duration;

pub fn time<T>(work: impl FnOnce() -> T) -> (Duration, T) {
    let started = Instant::now();
    let result = work();
    (started.elapsed(), result)
}

/// A run that failed, or did not print `proof`, would be fast for the wrong reason.
pub fn command(mut command: Command, proof: &str) -> Duration {
    let (took, output) = time(|| command.output().unwrap());
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(
        output.status.success() && stdout.contains(proof),
        "{command:?}\n{stdout:.2000}\n{stderr:.2000}"
    );
    took
}

/// The first round warms the caches and is not counted.
fn medians(rounds: usize, trials: &[Trial]) -> Vec<f64> {
    let mut times = vec![Vec::new(); trials.len()];
    for _ in 0..=rounds {
        times
            .iter_mut()
            .zip(trials)
            .for_each(|(times, trial)| times.push(trial()));
    }
    let median = |mut times: Vec<Duration>| *times[1..].select_nth_unstable(rounds / 2).1;
    times
        .into_iter()
        .map(|times| median(times).as_secs_f64() * 1000.0)
        .collect()
}

pub fn versus(work: &str, against: &str, rounds: usize, ours: Trial, theirs: Trial) {
    let [ours, theirs] = medians(rounds, &[ours, theirs])[..] else {
        unreachable!()
    };
    let digits = if ours < 1.0 { 2 } else { 1 };
    println!(
        "| {work} | {ours:.digits$} ms | {against} | {theirs:.digits$} ms | {:.2}x |",
        theirs / ours
    );
}

pub fn alone(work: &str, rounds: usize, ours: Trial) {
    fact(work, &format!("{:.1} ms", medians(rounds, &[ours])[0]));
}

pub fn fact(work: &str, value: &str) {
    println!("| {work} | {value} | | | |");
}

/// The peak resident memory of the process itself, without its children, sampled until it exits.
pub fn peak_memory(work: &str, mut command: Command) {
    let mut child = command.stdout(Stdio::null()).spawn().unwrap();
    let (status, mut peak) = (format!("/proc/{}/status", child.id()), 0);
    while child.try_wait().unwrap().is_none() {
        let status = fs::read_to_string(&status).unwrap_or_default();
        let kilobytes = status
            .split_once("VmHWM:")
            .and_then(|(_, rest)| rest.split_whitespace().next()?.parse().ok());
        peak = kilobytes.unwrap_or(peak);
    }
    assert!(child.wait().unwrap().success(), "{command:?}");
    fact(
        &format!("Peak memory: {work}"),
        &format!("{:.0} MB", f64::from(peak) * 1024.0 / 1e6),
    );
}
