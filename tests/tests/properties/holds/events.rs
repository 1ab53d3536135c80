//! A CLI's output reads the same however the pipe cuts it, and what is kept of it is bounded.

use extrev_policy::events::Transcript;
use extrev_policy::reviewer::Reviewer;

pub fn check(input: &[u8]) -> bool {
    let mut ended = false;
    for &reviewer in Reviewer::ALL {
        let whole = read(reviewer, input.chunks(usize::MAX));
        let cut_after = input.get(input.len() / 2).copied();
        let by_size = read(reviewer, input.chunks(1 + input.len() % 7));
        let by_content = read(
            reviewer,
            input.split_inclusive(|&byte| Some(byte) == cut_after),
        );
        // `Debug` shows the private state too.
        let expected = format!("{whole:?}");
        assert_eq!(format!("{by_size:?}"), expected);
        assert_eq!(format!("{by_content:?}"), expected);

        assert!(whole.used.len() as u64 == whole.tool_calls.min(100));
        assert!(whole.answer.len() <= input.len());
        assert!(whole.usage.is_none_or(|usage| usage.input_tokens.max(usage.output_tokens) < 3_000_000_000_000));
        assert!(
            whole.ended != Some(true) || says_success(reviewer, input),
            "{reviewer} never said that it ended well"
        );
        ended |= whole.ended.is_some();
    }
    ended
}

fn read<'a>(reviewer: Reviewer, pieces: impl Iterator<Item = &'a [u8]>) -> Transcript {
    let mut transcript = Transcript::new(reviewer);
    pieces
        .chain([&[][..]])
        .for_each(|piece| transcript.feed(piece));
    transcript
}

fn says_success(reviewer: Reviewer, output: &[u8]) -> bool {
    let mut events = output
        .split(|&byte| byte == b'\n')
        .flat_map(serde_json::from_slice::<serde_json::Value>);
    events.any(|event| match reviewer {
        Reviewer::Codex => event["type"] == "turn.completed",
        Reviewer::Claude => event["type"] == "result" && event["is_error"] == false,
        Reviewer::Gemini => event["type"] == "result" && event["status"] == "success",
    })
}
