//! Fuzz targets. `fuzz/run` gives them to libFuzzer, and the tests here give each a quick seeded run.
//! `FUZZ_TIMES=20` makes those runs twenty times as long.

mod formula;
mod judgements;
mod model;
mod table;

use std::fs;
use std::path::PathBuf;

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng as Random;

pub use formula::FormulaTarget;
pub use judgements::JudgementsTarget;
pub use model::ModelTarget;
pub use table::TableTarget;

/// One kind of input.
pub trait Target {
    /// Inputs that are accepted, to start from.
    fn seeds() -> Vec<Vec<u8>>;

    /// Makes one change that suits this kind of input, and so gets further than random bytes do.
    fn edit(input: &mut Vec<u8>, random: &mut Random);

    /// Uses an input and says whether it was accepted. Any panic is a finding.
    fn check(input: &[u8]) -> bool;
}

/// Makes a binary of a [`Target`].
#[macro_export]
macro_rules! libfuzzer_target {
    ($target:ty) => {
        libfuzzer_sys::fuzz_target!(init: $crate::prepare::<$target>(), |input: &[u8]| {
            <$target as $crate::Target>::check(input);
        });
        libfuzzer_sys::fuzz_mutator!(|buffer: &mut [u8], size: usize, most: usize, seed: u32| {
            if seed.is_multiple_of(2) {
                libfuzzer_sys::fuzzer_mutate(buffer, size, most)
            } else {
                $crate::edit_in_place::<$target>(buffer, size, most, seed)
            }
        });
    };
}

/// Keeps all work on this thread, and adds the seeds to the corpus if the first argument names one.
pub fn prepare<T: Target>() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread();
    pool.build_global().expect("no work has run yet");
    if let Some(corpus) = std::env::args_os().nth(1).map(PathBuf::from).filter(|it| it.is_dir()) {
        for (index, seed) in T::seeds().iter().enumerate() {
            fs::write(corpus.join(format!("seed-{index}")), seed).expect("the corpus is writable");
        }
    }
}

/// [`Target::edit`] on the first `size` bytes of libFuzzer's buffer. Gives their new number.
pub fn edit_in_place<T: Target>(buffer: &mut [u8], size: usize, most: usize, seed: u32) -> usize {
    let mut input = buffer[..size].to_vec();
    T::edit(&mut input, &mut Random::seed_from_u64(seed.into()));
    input.truncate(most);
    buffer[..input.len()].copy_from_slice(&input);
    input.len()
}

/// Puts one of `words` in the place of a few bytes, or of none.
fn splice_word(input: &mut Vec<u8>, words: &[&str], random: &mut Random) {
    let start = random.random_range(0..=input.len());
    let end = input.len().min(start + random.random_range(0..3));
    input.splice(start..end, words.choose(random).expect("there are words").bytes());
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Edits each seed over and over, a few times in a row. Both outcomes must occur, or the edits
    /// would show nothing.
    fn survives<T: Target>(cases: usize) {
        let cases = cases * std::env::var("FUZZ_TIMES").map_or(1, |times| times.parse().unwrap());
        let (seeds, mut random) = (T::seeds(), Random::seed_from_u64(0));
        for seed in &seeds {
            assert!(T::check(seed), "a seed is refused: {}", String::from_utf8_lossy(seed));
        }
        let mut accepted = 0;
        for seed in seeds.iter().cycle().take(cases) {
            let mut input = seed.clone();
            (0..random.random_range(1..4)).for_each(|_| T::edit(&mut input, &mut random));
            let outcome = std::panic::catch_unwind(|| T::check(&input));
            accepted += usize::from(
                outcome.unwrap_or_else(|_| panic!("input: {:?}", String::from_utf8_lossy(&input))),
            );
        }
        assert!((cases / 50..cases).contains(&accepted), "{accepted} of {cases} were accepted");
    }

    #[test]
    fn tables() {
        survives::<TableTarget>(5000);
    }

    #[test]
    fn judgements() {
        survives::<JudgementsTarget>(1000);
    }

    #[test]
    fn formulas() {
        survives::<FormulaTarget>(1000);
    }

    #[test]
    fn models() {
        survives::<ModelTarget>(5000);
    }
}
