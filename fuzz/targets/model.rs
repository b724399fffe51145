//! Started by `fuzz/run model`.
#![no_main]

ordinalis_fuzz::libfuzzer_target!(ordinalis_fuzz::ModelTarget);
