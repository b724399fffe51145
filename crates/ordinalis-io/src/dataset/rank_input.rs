//! What `rank` is given.

use ordinalis::{Column, Dataset, Leaderboard, Progress, RankSettings, Result, Table, folded};

use super::DatasetBuilder;

/// A data set with the ids of its items, and the judgements' columns of clusters and categories.
pub struct RankInput<'a> {
    data: Dataset<'a>,
    ids: Table<'a>,
    keys: Vec<Table<'a>>,
}

impl<'a> RankInput<'a> {
    /// `builder` has one table of people's judgements. Without ids, the items are those that are named.
    pub fn new(mut builder: DatasetBuilder<'a>, settings: &RankSettings) -> Result<Self> {
        let ids = match &builder.ids {
            Some(ids) => ids.clone(),
            None => builder.take_items_from_judgements()?,
        };
        let is_key = |name: &&str| {
            settings.cluster.iter().chain(&settings.by).any(|key| folded(key) == folded(name))
        };
        let tables = builder.comparisons.iter().chain(builder.judges.iter().map(|(_, own)| own));
        let keys = tables
            .map(|one| one.table.only(one.table.columns().iter().map(Column::name).filter(is_key)));
        Ok(Self { keys: keys.collect::<Result<_>>()?, data: builder.build()?, ids })
    }

    /// The leaderboard.
    pub fn rank(&self, settings: &RankSettings, progress: &Progress) -> Result<Leaderboard> {
        let keys: Vec<&Table> = self.keys.iter().collect();
        ordinalis::rank(&self.data, &self.ids.columns()[0], &keys, settings, progress)
    }
}
