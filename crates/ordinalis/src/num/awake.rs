//! Keeping a pool's threads ready between short parallel steps.

use std::cell::Cell;
use std::time::{Duration, Instant};

/// How long a thread looks for more work before it may sleep.
const LINGER: Duration = Duration::from_millis(1);

thread_local!(static LINGERING: Cell<bool> = const { Cell::new(false) });

/// Makes the pool's other threads poll for work until there is a pause in it.
///
/// Rayon's threads sleep after some microseconds without work, and on a virtual machine waking one
/// can take longer than the step that it is woken for.
pub(crate) fn keep_awake() {
    let caller = rayon::current_thread_index();
    rayon::spawn_broadcast(move |thread| {
        if Some(thread.index()) == caller || LINGERING.replace(true) {
            return;
        }
        let mut last_work = Instant::now();
        while last_work.elapsed() < LINGER {
            if rayon::yield_now() == Some(rayon::Yield::Executed) {
                last_work = Instant::now();
            } else {
                std::hint::spin_loop();
            }
        }
        LINGERING.set(false);
    });
}
