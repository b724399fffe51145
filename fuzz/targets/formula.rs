//! Started by `fuzz/run formula`.
#![no_main]

ordinalis_fuzz::libfuzzer_target!(ordinalis_fuzz::FormulaTarget);
