//! Running many pieces: in batches of one length, and a batch on each thread.
//!
//! Nothing is padded, so no work is wasted and a piece's vector does not depend on its neighbours.

use std::cmp::Reverse;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rten::ThreadPool;

use crate::error::advance;
use crate::network::Network;
use crate::recipe::Pooling;
use crate::{Result, Watch};

/// Enough tokens to repay one pass over the weights, and few enough to stay in the cache.
const BATCH_TOKENS: usize = 256;

pub(crate) struct Piece {
    pub(crate) tokens: Vec<i32>,
    /// Whether it stands for its text in the count of finished ones.
    pub(crate) is_counted: bool,
}

/// The pooled vector of each piece.
pub(crate) fn run(
    (network, pooling): (&Network, Pooling),
    pieces: &[Piece],
    threads: usize,
    watch: &dyn Watch,
) -> Result<Vec<Vec<f32>>> {
    let length = |at: usize| pieces[at].tokens.len();
    let mut order: Vec<usize> = (0..pieces.len()).collect();
    order.sort_by_key(|&at| Reverse(length(at)));
    let alike = order.chunk_by(|&a, &b| length(a) == length(b));
    let batches: Vec<&[usize]> =
        alike.flat_map(|run| run.chunks(BATCH_TOKENS.div_ceil(length(run[0])))).collect();
    let (workers, next) = (threads.min(batches.len()).max(1), AtomicUsize::new(0));
    let work = || {
        let pool = Arc::new(ThreadPool::with_num_threads((threads / workers).max(1)));
        let mut found = Vec::new();
        while let Some(batch) = batches.get(next.fetch_add(1, Ordering::Relaxed)) {
            let tokens: Vec<&[i32]> = batch.iter().map(|&at| &pieces[at].tokens[..]).collect();
            let (values, width) = network.run(&tokens, &pool)?;
            let by_piece = values.chunks_exact(values.len() / batch.len());
            found.extend(
                batch.iter().zip(by_piece).map(|(&at, own)| (at, pooling.apply(own, width))),
            );
            advance(watch, batch.iter().filter(|&&at| pieces[at].is_counted).count())?;
        }
        Ok(found)
    };
    // Plain threads, for the reason given in `Encoder::open`.
    let by_worker: Vec<Result<Vec<_>>> = std::thread::scope(|scope| {
        let running: Vec<_> = (0..workers).map(|_| scope.spawn(work)).collect();
        running.into_iter().map(|one| one.join().expect("the runtime is guarded")).collect()
    });
    let mut pooled = vec![Vec::new(); pieces.len()];
    for found in by_worker {
        found?.into_iter().for_each(|(at, vector)| pooled[at] = vector);
    }
    Ok(pooled)
}
