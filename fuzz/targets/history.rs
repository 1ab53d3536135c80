#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    extrev_fuzz::history::check(input);
});
