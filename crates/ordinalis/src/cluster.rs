//! The workers' side of a fit on a cluster, for the Python package. Requests and replies are bytes
//! that only the same version of this crate reads.

use crate::base::Result;
pub use crate::learn::Shard;
use crate::learn::{Ranking, Spreads};
use crate::model::Settings;
use crate::remote::{Census, Question, Request, Survey, decode, encode, merged, unreadable};
pub use crate::remote::{Cluster, Partition};
use crate::solve::LossAt;

/// The first request of a fit under these settings, unless a cluster cannot make that fit. It needs only
/// the features, so it may be answered while the grades' scale is found.
pub fn first_request(settings: &Settings) -> Result<Vec<u8>> {
    settings.check_for_cluster().map(|()| Survey::request(&settings.categorical))
}

macro_rules! questions {
    ($($question:ident),*) => {
        /// A partition's reply to a request from [`Cluster::ask`].
        pub fn answer(partition: &Partition, request: &[u8]) -> Result<Vec<u8>> {
            let Request { name, reading, question } = decode(request)?;
            let part = partition.read(&reading)?;
            match name.as_str() {
                $($question::NAME => Ok(encode(&decode::<$question>(&question)?.answer(&part)?)),)*
                _ => Err(unreadable(name)),
            }
        }

        /// One reply that stands for several to that request.
        pub fn merge(request: &[u8], replies: &[Vec<u8>]) -> Result<Vec<u8>> {
            let Request { name, .. } = decode(request)?;
            match name.as_str() {
                $($question::NAME => Ok(encode(&merged::<<$question as Question>::Answer>(replies)?)),)*
                _ => Err(unreadable(name)),
            }
        }
    };
}

questions!(Survey, Census, LossAt, Ranking, Spreads);
