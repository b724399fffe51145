//! Tables of judgements, and how they become a data set's votes, rankings and judges.

use std::borrow::Cow;

use ordinalis::{
    Dataset, Error, Form, Ids, JudgementKind, Notice, Rankings, Ratings, Result, Scale, Table,
    Votes, listed, lookalikes, quoted,
};

/// A table whose rows name items.
pub struct Judgements<'a> {
    /// In any form of its kind. The columns of ratings have their usual names.
    pub table: Table<'a>,
    /// What its columns hold.
    pub form: Form,
    /// Whether a row that names no item is dropped, and not refused.
    pub drops_unknown: bool,
    /// The scale of a judge's ratings, unless they are numbers or on the people's scale.
    pub scale: Option<Scale>,
}

impl<'a> Judgements<'a> {
    /// A table of this form.
    pub fn new(mut table: Table<'a>, mut form: Form, drops_unknown: bool) -> Result<Self> {
        if form.kind() == JudgementKind::Ratings {
            table = table.renamed(&form.usual_names())?;
            form = Form::of_table(&table, JudgementKind::Ratings, &[])?;
        }
        Ok(Self { table, form, drops_unknown, scale: None })
    }

    pub(super) fn known<'i>(&self, ids: &'i Ids) -> Cow<'i, Ids> {
        if self.drops_unknown {
            Cow::Owned(ids.clone().dropping_unknown())
        } else {
            Cow::Borrowed(ids)
        }
    }

    /// Adds these votes or rankings to a data set of some `items`, whose columns may be controls.
    pub(super) fn add_comparisons<'d>(
        &self,
        data: Dataset<'d>,
        (items, ids): (&Table, &Ids),
    ) -> Result<Dataset<'d>> {
        let (Self { table, form, .. }, ids) = (self, &self.known(ids));
        let mut of_items = form.controls().filter(|&(_, is_own)| !is_own).map(|(name, _)| {
            let column = items.find(name).ok_or_else(|| no_control(name, form.kind()))?;
            Result::<_>::Ok((name, column.name()))
        });
        if form.kind() == JudgementKind::Rankings {
            let rankings =
                of_items.try_fold(Rankings::read(table, form, ids)?, |all, control| {
                    control.and_then(|(name, column)| all.controlled_by(name, items, column))
                })?;
            let lone = rankings.lone_items().filter(|_| !self.drops_unknown);
            return data.with_notices(lone).with_rankings(rankings);
        }
        let votes = of_items.try_fold(Votes::read(table, form, ids)?, |all, control| {
            control.and_then(|(name, column)| all.controlled_by(name, items, column))
        })?;
        let votes = data.votes().clone().joined(votes)?;
        data.with_votes(votes)
    }

    /// A judge's judgements of some items. Ratings that are no numbers are on the people's scale.
    pub(super) fn of_judge(
        &self,
        (items, ids): (&Table, &Ids),
        scale: Option<&Scale>,
    ) -> Result<Dataset<'static>> {
        let data = Dataset::new(Table::without_columns(items.rows())?);
        if self.form.kind() != JudgementKind::Ratings {
            return self.add_comparisons(data, (items, ids));
        }
        let of_people = scale.filter(|_| self.table.numbers("grade").is_err());
        data.with_ratings(match self.scale.as_ref().or(of_people) {
            Some(scale) => Ratings::from_table(&self.table, &self.known(ids), scale.clone())?,
            None => Ratings::of_judge(&self.table, &self.known(ids))?,
        })
    }
}

fn no_control(name: &str, kind: JudgementKind) -> Error {
    let own = match kind {
        JudgementKind::Pairs => format!("the pairs the columns left_{name} and right_{name}"),
        _ => format!("a table of ranks a column {name}"),
    };
    Error::data(format!("no column holds the control {}", quoted(name)))
        .with_hint(format!("give {own}, or the items a column {name}"))
}

/// A note on the columns that a form does not read, since one may hold counts or raters.
pub fn unused_columns(source: &str, form: &Form, columns: &[&str]) -> Option<Notice> {
    let unused = listed(columns.iter().filter(|name| !form.uses(name)));
    (!unused.is_empty()).then(|| {
        Notice::note(format!(
            "{source}: these columns are not used: {unused}; those of counts and raters are named count \
             and rater"
        ))
    })
}

/// A warning if some ids look like one item's, which without a table of items nothing else would show.
pub fn lookalike_ids(ids: &[String]) -> Option<Notice> {
    let [one, other] = lookalikes(ids.iter().map(String::as_str))?;
    Some(Notice::warning(format!(
        "the ids {one} and {other} are taken for two items; if they are one, spell it in one way"
    )))
}
