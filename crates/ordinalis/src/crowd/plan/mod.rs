//! What to buy next: the error to expect after each way to split a budget between grades and votes.

mod noise;
mod outlook;
mod text;

use rayon::prelude::*;

use super::FillSettings;
use crate::base::{Error, Notice, Progress, Result, counted, ensure_setting, quoted};
use crate::data::Dataset;
use crate::evidence::Evidence;
use outlook::Outlook;

/// Into how many parts the budget is divided.
const PARTS: usize = 10;
/// No search goes beyond so many votes for each item or each vote so far.
const MOST_VOTES: usize = 1000;

/// What may be spent, and the prices in the same unit.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Budget {
    /// With votes alone it may be 0, which leaves the votes that the reliability needs.
    pub amount: f64,
    /// The price of a grade; `None` if none can be bought. The default is 1.
    pub grade: Option<f64>,
    /// The price of a vote. The default is 0.1.
    pub vote: Option<f64>,
    /// The reliability for which the votes needed are found. Without grades the default is 0.9.
    pub reliability: Option<f64>,
}

impl Budget {
    /// So much, at the default prices.
    pub fn new(amount: f64) -> Self {
        Self { amount, grade: Some(1.0), vote: Some(0.1), reliability: None }
    }

    /// With these prices of "grade" and "vote", and no others.
    #[doc(hidden)]
    pub fn with_prices(self, prices: Vec<(String, f64)>) -> Result<Self> {
        let mut budget = Self { grade: None, vote: None, ..self };
        for (name, price) in prices {
            match name.as_str() {
                "grade" => budget.grade = Some(price),
                "vote" => budget.vote = Some(price),
                _ => {
                    return Err(Error::setting(format!("{} cannot be bought", quoted(&name)))
                        .with_hint("the costs are those of a grade and of a vote"));
                }
            }
        }
        Ok(budget)
    }

    fn check(&self) -> Result<()> {
        ensure_setting((0.0..f64::INFINITY).contains(&self.amount), "budget", "0 or more")?;
        ensure_setting(self.grade.or(self.vote).is_some(), "cost", "given for grade or vote")?;
        for price in self.grade.into_iter().chain(self.vote) {
            ensure_setting(price > 0.0 && price.is_finite(), "a cost", "above 0")?;
            ensure_setting(self.amount / price <= 1e9, "budget", "at most a billion times a cost")?;
        }
        let is_reachable = self.reliability.is_none_or(|target| target > 0.0 && target < 1.0);
        ensure_setting(is_reachable, "reliability", "above 0 and below 1")
    }

    /// The numbers of grades and votes to compare, of which `open` grades can be of use.
    fn splits(&self, open: usize) -> Vec<(usize, usize)> {
        // The allowance keeps 100 / 0.1 from being rounded down to 999.
        let buy = |amount: f64, price: Option<f64>| {
            price.map_or(0, |price| (amount / price * (1.0 + 1e-12)) as usize)
        };
        let (grades, votes) = (buy(self.amount, self.grade).min(open), buy(self.amount, self.vote));
        let split = |part: usize| match grades * part / PARTS {
            _ if grades == 0 => (0, votes * part / PARTS),
            some if part == PARTS => (some, 0),
            some => (some, buy(self.amount - some as f64 * self.grade.unwrap_or(0.0), self.vote)),
        };
        let mut splits: Vec<_> = (0..=PARTS).map(split).chain([(0, 0)]).collect();
        splits.sort_unstable();
        splits.dedup();
        splits
    }
}

/// The result of [`plan`]. It displays as the command prints it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Plan {
    /// What was asked, with the reliability that was aimed at.
    pub budget: Budget,
    /// The ways to spend the budget, the best first, and buying nothing.
    pub purchases: Vec<Purchase>,
    /// How many votes lower the error as much as one grade, among all the grades that the budget buys.
    /// It is infinite if no number of votes matches those grades.
    pub grade_in_votes: Option<f64>,
    /// How many more votes the reliability needs; infinite if they cannot give it.
    pub votes_needed: Option<f64>,
    /// What the fit had to say, and whether the data is too thin to tell.
    pub notices: Vec<Notice>,
}

/// Some grades of random ungraded items and votes on random pairs, and what to expect after them.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Purchase {
    /// How many grades to buy.
    pub grades: usize,
    /// How many votes.
    pub votes: usize,
    /// What they cost.
    pub cost: f64,
    /// The mean absolute error of [`fill`](super::fill) on the items that stay ungraded, in steps of
    /// the scale. It is NaN if nothing is graded yet.
    pub mae: f64,
    /// The share of the variance between the items' true scores that their estimates explain.
    pub reliability: f64,
}

/// Forecasts what further grades and votes would do for [`fill`](super::fill), under its fitted model.
pub fn plan(
    data: &Dataset,
    settings: &FillSettings,
    budget: &Budget,
    progress: &Progress,
) -> Result<Plan> {
    budget.check()?;
    data.ensure_evidence()?;
    let (mut plan, mut notices) = settings.with_fit(data, progress, |posterior, evidence| {
        let budget = within_reach(budget, evidence)?;
        let outlook = Outlook::new((data, evidence), posterior, &budget, settings.seed)?;
        let splits = budget.splits(outlook.open_items());
        progress.begin("ways to spend", Some(splits.len()));
        let after = |&(grades, votes): &(usize, usize)| {
            outlook.after(grades, votes).and_then(|one| progress.advance(1).map(|()| one))
        };
        let mut purchases = splits.par_iter().map(after).collect::<Result<Vec<_>>>()?;
        let (now, of_grades) = (purchases[0], purchases[purchases.len() - 1]);

        progress.begin("the worth of votes", None);
        let most = MOST_VOTES * evidence.items().max(evidence.tally().votes.min(1e9) as usize);
        let needed = |suffices: &dyn Fn(Purchase) -> bool| {
            fewest(most, |votes| outlook.after(0, votes).map(suffices))
        };
        let can_trade = of_grades.grades > 0 && budget.vote.is_some() && of_grades.mae < now.mae;
        let matching = can_trade.then(|| needed(&|one| one.mae <= of_grades.mae)).transpose()?;
        let reaching = budget.reliability.map(|target| needed(&|one| one.reliability >= target));
        let loss = |one: &Purchase| if one.mae.is_nan() { -one.reliability } else { one.mae };
        purchases.sort_by(|a, b| loss(a).total_cmp(&loss(b)));
        let mut notices = doubts(data, evidence, &budget);
        if of_grades.grades > 0 && of_grades.grades == outlook.open_items() {
            notices.push(Notice::note("the budget is enough to grade every item"));
        }
        Ok(Plan {
            purchases,
            grade_in_votes: matching.map(|votes| votes / of_grades.grades as f64),
            votes_needed: reaching.transpose()?,
            notices,
            budget,
        })
    })?;
    notices.append(&mut plan.notices);
    Ok(Plan { notices, ..plan })
}

/// The budget as far as the evidence can speak to it.
fn within_reach(budget: &Budget, evidence: &Evidence) -> Result<Budget> {
    let mut budget = budget.clone();
    if !evidence.has_votes() && (budget.vote.is_some() || budget.reliability.is_some()) {
        return Err(Error::data("there are no votes yet, so nothing tells what a vote is worth")
            .with_hint(
                "collect a first batch, about one for each item, or give a cost for grades only",
            ));
    }
    if !evidence.has_grades() {
        (budget.grade, budget.reliability) = (None, budget.reliability.or(Some(0.9)));
    } else if budget.amount == 0.0 && budget.reliability.is_none() {
        return Err(Error::setting("there is nothing to plan")
            .with_hints("give --budget or --reliability", "give budget= or reliability="));
    }
    Ok(budget)
}

/// The least count up to `most` that suffices, to about 1%, or infinity.
fn fewest(most: usize, suffices: impl Fn(usize) -> Result<bool>) -> Result<f64> {
    if suffices(0)? {
        return Ok(0.0);
    }
    if !suffices(most)? {
        return Ok(f64::INFINITY);
    }
    let (mut low, mut high) = (0, most);
    while high - low > (high / 100).max(1) {
        let middle = (((low + 1) as f64 * high as f64).sqrt() as usize).clamp(low + 1, high - 1);
        *if suffices(middle)? { &mut high } else { &mut low } = middle;
    }
    Ok(high as f64)
}

/// The forecast takes the noise of grades and votes as fitted, which needs enough of both.
fn doubts(data: &Dataset, evidence: &Evidence, budget: &Budget) -> Vec<Notice> {
    /// A mean absolute error is known to about a quarter from so many grades.
    const FEWEST_GRADES: usize = 20;
    const FEWEST_VOTES: usize = 50;

    let (tally, mut notices) = (evidence.tally(), Vec::new());
    let mut thin = |found: String, needed: usize| {
        notices.push(Notice::warning(format!(
            "the data is too thin to tell: there are only {found}, and a forecast needs about \
             {needed}. Buy those first, and plan again"
        )));
    };
    if (1..FEWEST_GRADES).contains(&tally.graded) {
        thin(counted(tally.graded, "graded item"), FEWEST_GRADES);
    }
    // Without features, only items that are voted on again show how far the items lie apart.
    let votes = FEWEST_VOTES.max(if data.items.columns().is_empty() { tally.items } else { 0 });
    // Each two items of a ranking count as a vote.
    let given =
        if tally.rankings > 0.0 { tally.votes.max(tally.pairs as f64) } else { tally.votes };
    if evidence.has_votes() && given < votes as f64 {
        thin(counted(given.round() as usize, "vote"), votes);
    }
    if !evidence.has_grades() && budget.amount > 0.0 {
        notices.push(Notice::note("no item is graded, so only votes are planned"));
    }
    notices
}
