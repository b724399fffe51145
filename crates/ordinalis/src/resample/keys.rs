//! What the splits within one fit keep apart, settled once for all of them.

use std::borrow::Cow;

use super::copies::Copies;
use super::identifiers;
use crate::base::Notice;
use crate::data::{Key, SplitKeys};
use crate::evidence::Evidence;
use crate::solve::Task;

/// The keys that were given or else, as groups, any copies of a row: those share their group and
/// their time anyway. It also notes the features that look as if they should have been keys.
pub(crate) fn settle_keys<'a>(task: &Task<'a>, notices: &mut Vec<Notice>) -> Cow<'a, SplitKeys> {
    let copies = task.keys.is_empty().then(|| Copies::find(task.features, task.evidence));
    let keys = copies.flatten().map_or(Cow::Borrowed(task.keys), |copies| {
        notices.push(copies.notice());
        let groups = Key { name: "copies".to_owned(), values: copies.originals };
        Cow::Owned(SplitKeys { groups: Some(groups), times: None })
    });
    notices.extend(identifiers::notices(&Task { keys: &keys, ..*task }));
    let is_only_compared = keys.is_empty() && !task.evidence.has_grades();
    let Some(groups) = is_only_compared.then(|| compared_groups(task.evidence)).flatten() else {
        return keys;
    };
    notices.push(Notice::note(
        "items that votes connect are held out together, so that no vote is lost",
    ));
    Cow::Owned(SplitKeys { groups: Some(groups), times: None })
}

/// The groups of items that votes connect, such as the answers to one prompt, if each fold can have
/// several. A split by item would lose every vote between two folds.
pub(crate) fn compared_groups(evidence: &Evidence) -> Option<Key> {
    /// No group may hold more than half of one of ten folds.
    const LARGEST_SHARE: f64 = 0.05;
    let (group_of, groups) = evidence.vote_groups();
    let mut sizes = vec![0usize; groups];
    group_of.iter().flatten().for_each(|&group| sizes[group as usize] += 1);
    let mut alone = groups as u32..;
    let values = group_of.iter().filter_map(|group| group.or_else(|| alone.next())).collect();
    let is_small =
        *sizes.iter().max()? as f64 <= LARGEST_SHARE * sizes.iter().sum::<usize>() as f64;
    is_small.then(|| Key { name: "connected group".to_owned(), values })
}
