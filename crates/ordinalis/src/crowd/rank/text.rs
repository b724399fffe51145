//! A leaderboard for people to read.

use std::fmt;

use super::{Leaderboard, Standing, StandingFlag};
use crate::base::{filled_table, printable};
use crate::model::Influences;

/// Of each board.
const MOST_ROWS: usize = 200;

impl Standing {
    /// Such as "2-4", with this dash.
    #[doc(hidden)]
    pub fn spelled_ranks(&self, dash: char) -> String {
        match self.ranks {
            [best, worst] if best == worst => best.to_string(),
            [best, worst] => format!("{best}{dash}{worst}"),
        }
    }
}

impl Leaderboard {
    /// The unit of the scores, their origin and what their intervals allow for.
    #[doc(hidden)]
    pub fn legend(&self) -> String {
        let origin = self.settings.reference.as_deref().map_or("the mean".into(), printable);
        let clustered = self.clusters.zip(self.settings.cluster.as_deref());
        let clustered = clustered
            .map(|(count, name)| format!(", allowing for {count} clusters of {}", printable(name)));
        format!(
            "Scores are in {} from {origin}. Intervals and ranges of ranks are 95%{}.",
            self.settings.unit.spelling().0,
            clustered
                .unwrap_or_else(|| ", for independent judgements (no cluster was given)".into())
        )
    }

    fn table(&self, board: &[Standing]) -> String {
        let decimals = self.settings.unit.spelling().1;
        let has_groups = board.iter().any(|one| one.group != board[0].group);
        let row = |one: &Standing| {
            [
                one.id.clone(),
                if has_groups { (one.group + 1).to_string() } else { String::new() },
                one.rank.to_string(),
                one.spelled_ranks('-'),
                format!("{:.decimals$}", one.score),
                format!("{:.decimals$} to {:.decimals$}", one.interval[0], one.interval[1]),
                format!("{:.0}", one.votes),
                one.flag.map(|flag| flag.to_string()).unwrap_or_default(),
            ]
        };
        let name = self.settings.of.as_deref().unwrap_or("id");
        let header = [name, "group", "rank", "range", "score", "interval", "votes", ""];
        let table = filled_table(header, board.iter().take(MOST_ROWS).map(row));
        match board.len().saturating_sub(MOST_ROWS) {
            0 => table,
            more => format!("{table}\nand {more} more, which are in the table and on the page"),
        }
    }
}

impl fmt::Display for Leaderboard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for board in self.boards() {
            if let Some((by, category)) = self.settings.by.as_ref().zip(board[0].category.as_ref())
            {
                writeln!(f, "{}: {}", printable(by), printable(category))?;
            }
            writeln!(f, "{}\n", self.table(board))?;
        }
        write!(f, "{}\nReliability {:.3}", self.legend(), self.reliability)?;
        if let Some(agreement) = self.split_half {
            write!(f, ", split-half correlation {agreement:.3}")?;
        }
        write!(f, ", log-likelihood {:.2}.", self.log_likelihood)?;
        let overall = self.boards().next().unwrap_or_default();
        let items = overall.iter().filter(|one| one.flag == Some(StandingFlag::Misfit)).count();
        write!(f, "\nMisfits: {items} of {} ranked", overall.len())?;
        if !self.raters.is_empty() {
            let misfits = self.raters.iter().filter(|one| one.misfits).count();
            write!(f, ", {misfits} of {} raters", self.raters.len())?;
        }
        f.write_str(".")?;
        if let Some(bias) = &self.position_bias {
            let [low, high] = [bias.low, bias.high].map(|end| end.unwrap_or(f64::NAN));
            write!(
                f,
                "\nThe left side gains {:.2} log-odds ({low:.2} to {high:.2}).",
                bias.estimate
            )?;
        }
        write!(f, "{}", Influences(&self.controls, &self.judges))
    }
}
