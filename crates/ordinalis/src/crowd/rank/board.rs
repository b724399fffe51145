//! What `rank` is asked, and what it answers.

use std::f64::consts::LN_10;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::base::Notice;
use crate::evidence::VoteModel;
use crate::model::{Control, Judge, Rater};
use crate::solve::Penalty;

/// The settings of [`rank`](super::rank).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct RankSettings {
    /// A column of the items whose values are ranked instead, such as the model that wrote each.
    pub of: Option<String>,
    /// A column of the judgements or the items. Judgements that share a value may depend on each other.
    pub cluster: Option<String>,
    /// A column of the judgements or the items, for a board in each of its categories too.
    pub by: Option<String>,
    /// The id whose score is 0. Otherwise that is each group's mean.
    pub reference: Option<String>,
    /// That of the scores.
    pub unit: ScoreUnit,
    /// The precision of the scores' prior. The default fits it. Zero is plain maximum likelihood, with
    /// all raters alike.
    pub penalty: Penalty,
    /// Whether votes have a bias towards one side. `None` fits one if there is a penalty and the sides
    /// look drawn at random.
    pub position_bias: Option<bool>,
    /// The seed of the draws behind the ranges of ranks, and of the split into halves.
    pub seed: u64,
}

impl Default for RankSettings {
    fn default() -> Self {
        Self {
            of: None,
            cluster: None,
            by: None,
            reference: None,
            unit: ScoreUnit::Logit,
            penalty: Penalty::Auto,
            position_bias: None,
            seed: 0,
        }
    }
}

/// A unit of scores.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ScoreUnit {
    /// A lead of 1 is odds of e to 1.
    Logit,
    /// A lead of 400 is odds of 10 to 1.
    Elo,
    /// Just-objectionable differences: a lead of 1 wins 75% of the votes.
    Jod,
}

impl ScoreUnit {
    /// How many of it make one logit.
    #[doc(hidden)]
    pub fn per_logit(self) -> f64 {
        match self {
            Self::Logit => 1.0,
            Self::Elo => 400.0 / LN_10,
            Self::Jod => 1.0 / 3f64.ln(),
        }
    }

    /// Its name in the plural, and how many decimals a score needs.
    #[doc(hidden)]
    pub fn spelling(self) -> (&'static str, usize) {
        match self {
            Self::Logit => ("logits", 2),
            Self::Elo => ("Elo points", 0),
            Self::Jod => ("just-objectionable differences", 2),
        }
    }
}

/// The result of [`rank`](super::rank). It displays as the command prints it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Leaderboard {
    /// The overall board and then each category's. Each has one group after another, the best first.
    pub standings: Vec<Standing>,
    /// As they were used: the penalty is fitted where the likelihood has no maximum.
    pub settings: RankSettings,
    /// How many votes and rankings people gave.
    pub judgements: f64,
    /// Into how many clusters those fall.
    pub clusters: Option<usize>,
    /// Of those judgements, at the overall scores.
    pub log_likelihood: f64,
    /// The scale separation reliability: the share of the scores' variance that is not error.
    pub reliability: f64,
    /// The correlation between the scores from two halves of the clusters, the raters or else the votes.
    /// It is not measured where the reliability is above 0.995.
    pub split_half: Option<f64>,
    /// The log-odds that the left side gains, if that was fitted.
    pub position_bias: Option<Control>,
    /// What else sways the votes and stays out of the scores.
    pub controls: Vec<Control>,
    /// How each judge compares with the people.
    pub judges: Vec<Judge>,
    /// The raters, where several are named.
    pub raters: Vec<RaterFit>,
    /// What was chosen, and reasons for doubt.
    pub notices: Vec<Notice>,
    /// In logits, for [`win_chance`](Self::win_chance).
    #[doc(hidden)]
    pub tie_margin: f64,
}

/// One row of a board.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Standing {
    /// `None` on the overall board.
    pub category: Option<String>,
    /// The item, or what made some items.
    pub id: String,
    /// Its distance from the reference or the mean of its group.
    pub score: f64,
    /// The standard error of that distance.
    pub score_se: f64,
    /// Its 95% interval.
    pub interval: [f64; 2],
    /// In its group, from 1.
    pub rank: usize,
    /// The best and the worst rank of a 95% range.
    pub ranks: [usize; 2],
    /// How many of people's votes and rankings it is in.
    pub votes: f64,
    /// The group that the judgements connect it with, counted from 0.
    pub group: usize,
    /// How erratic the votes on it are: about 1 if they are as the scores expect.
    pub infit: f64,
    /// What is unusual about it.
    pub flag: Option<StandingFlag>,
}

/// What is unusual about a row of a board.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum StandingFlag {
    /// Only the prior bounds its score from above.
    WonAll,
    /// Only the prior bounds its score from below.
    LostAll,
    /// Its infit is clearly too high.
    Misfit,
}

impl fmt::Display for StandingFlag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::WonAll => "won all",
            Self::LostAll => "lost all",
            Self::Misfit => "misfit",
        })
    }
}

/// How a rater's votes fit the board.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RaterFit {
    /// Their reliability is not fitted without a penalty.
    pub rater: Rater,
    /// How erratic their votes are: about 1 for a typical rater.
    pub infit: f64,
    /// Whether that is two standard deviations above the raters' mean, and clearly above 1.
    pub misfits: bool,
}

impl RaterFit {
    /// What is wrong with their votes, in a word or none.
    #[doc(hidden)]
    pub fn verdict(&self) -> String {
        let plain = || if self.misfits { "misfit" } else { "" }.to_owned();
        self.rater.flag.map_or_else(plain, |flag| flag.to_string())
    }
}

impl Leaderboard {
    /// The chance that a typical rater votes for one row against another, with a tie as half a vote.
    /// It is `None` unless they are in one group of one board.
    pub fn win_chance(&self, one: &Standing, other: &Standing) -> Option<f64> {
        let gap = (one.score - other.score) / self.settings.unit.per_logit();
        ((one.group, &one.category) == (other.group, &other.category))
            .then(|| Self::chance_at(gap, self.tie_margin))
    }

    /// The same for a gap in logits.
    #[doc(hidden)]
    pub fn chance_at(gap: f64, tie_margin: f64) -> f64 {
        let votes =
            VoteModel { sharpness: 1.0, tie_margin, lapse: 0.0, tie_rate: 0.0, position_bias: 0.0 };
        let [left, right, _] = votes.chances(gap);
        (1.0 + left - right) / 2.0
    }

    /// The overall board, and then each category's.
    #[doc(hidden)]
    pub fn boards(&self) -> impl Iterator<Item = &[Standing]> {
        self.standings.chunk_by(|a, b| a.category == b.category)
    }
}
