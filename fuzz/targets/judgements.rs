//! Started by `fuzz/run table`.
#![no_main]

ordinalis_fuzz::libfuzzer_target!(ordinalis_fuzz::JudgementsTarget);
