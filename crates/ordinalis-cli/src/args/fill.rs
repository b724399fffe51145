//! The options that `fill`, `suggest`, `estimate` and `plan` share.

use ordinalis::{FillSettings, Result};

use super::data::Data;
use super::settings::FeatureArgs;
use super::{Columns, DataArgs, Input, ReadArgs};
use crate::console::Console;

#[derive(clap::Args)]
pub(crate) struct FillArgs {
    #[command(flatten)]
    data: DataArgs,
    #[command(flatten)]
    features: FeatureArgs,
    #[command(flatten)]
    pub(crate) reading: ReadArgs,
}

impl FillArgs {
    /// The files that these options name, and then the `others`.
    pub(crate) fn inputs<'i>(
        &'i self,
        others: impl IntoIterator<Item = &'i Input>,
    ) -> Vec<&'i Input> {
        self.data.inputs().chain(others).collect()
    }

    /// The settings and the data. `groups` is a column that the command reads as categories.
    pub(crate) fn load(
        &self,
        items: Option<&Input>,
        groups: Option<&String>,
        needs_evidence: bool,
        console: &Console,
    ) -> Result<(FillSettings, Data)> {
        let mut settings = self.features.settings();
        settings.categorical.extend(groups.cloned());
        let columns = Columns::of_fill(&settings, self.features.missing_codes(), needs_evidence);
        Ok((settings, self.data.load(items, &self.reading, &columns, console)?))
    }
}
