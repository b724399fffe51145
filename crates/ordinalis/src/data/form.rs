//! Which form a table of judgements has, and which of its columns plays each role.

use super::{Column, Table, by_name, folded};
use crate::base::{Error, Result, listed, quoted};

/// What a table of judgements holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JudgementKind {
    /// Votes or strengths.
    Pairs,
    /// Rankings or best-worst answers.
    Rankings,
    /// Ratings.
    Ratings,
}

/// What the user says about a table's columns.
#[derive(Clone, Debug, Default)]
pub struct ColumnChoices {
    /// Roles, each with the column that plays it. A table without that column is read as usual.
    pub roles: Vec<(String, String)>,
    /// The names of the controls.
    pub controls: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Shape {
    Counted,
    Winner,
    Strength,
    Preference,
    Rankings,
    BestWorst,
    Ratings,
}

/// A shape, with the roles that it needs, that it may have, and that it must not have.
type Rule = (Shape, &'static [&'static str], &'static [&'static str], &'static [&'static str]);

const RULES: [Rule; 7] = [
    (
        Shape::Counted,
        &["left", "right", "left_votes", "right_votes"],
        &["ties", "both_bad", "weight"],
        &["winner", "loser"],
    ),
    (Shape::Winner, &["left", "right", "winner"], &["weight"], &["left_votes", "right_votes"]),
    (Shape::Strength, &["left", "right", "strength"], &["weight"], &["left_votes", "right_votes"]),
    (
        Shape::Preference,
        &["winner", "loser"],
        &["weight"],
        &["left", "right", "left_votes", "right_votes"],
    ),
    (Shape::Rankings, &["ranking", "item", "rank"], &[], &[]),
    (Shape::BestWorst, &["item1", "item2", "best", "worst"], &[], &[]),
    (Shape::Ratings, &["id", "grade"], &[], &[]),
];

/// The roles of every form.
const SHARED: [&str; 2] = ["rater", "count"];

/// The roles whose cells are numbers.
const NUMBERS: [&str; 8] =
    ["left_votes", "right_votes", "ties", "both_bad", "strength", "rank", "count", "weight"];

/// The names that other tools give to a role. They count only if our own names make no form.
fn aliases(role: &str) -> &'static [&'static str] {
    match role {
        "left" => &["model_a"],
        "right" => &["model_b"],
        "winner" => &["chosen"],
        "loser" => &["rejected"],
        "left_votes" => &["winner_model_a"],
        "right_votes" => &["winner_model_b"],
        "ties" => &["winner_tie"],
        "item" => &["id"],
        "id" => &["item"],
        "grade" => &["score", "rating"],
        _ => &[],
    }
}

/// The form of a table, which its column names alone decide.
#[derive(Clone, Debug)]
pub struct Form {
    pub(super) shape: Shape,
    /// Each role with its column.
    roles: Vec<(String, String)>,
    /// Each control with its columns: the left and the right, one of a ranking, or none of this table.
    pub(super) controls: Vec<(String, Vec<String>)>,
}

struct Header<'h> {
    names: &'h [&'h str],
    choices: &'h ColumnChoices,
    takes_aliases: bool,
}

impl Header<'_> {
    /// The column of this name, or else another spelling of it.
    fn named(&self, name: &str) -> Option<String> {
        by_name(name, self.names.iter().map(|&one| (one, one))).map(str::to_owned)
    }

    fn find(&self, role: &str) -> Option<String> {
        let mut chosen = self.choices.roles.iter().filter(|(own, _)| folded(own) == role);
        let spellings = match (role, role.strip_prefix("item")) {
            ("ties", _) => vec!["tie".to_owned(), "draws".to_owned()],
            (_, Some(number)) if !number.is_empty() => vec![format!("item_{number}")],
            _ => Vec::new(),
        };
        let others = aliases(role).iter().copied().filter(|_| self.takes_aliases);
        let usual = [role].into_iter().chain(spellings.iter().map(String::as_str)).chain(others);
        chosen.find_map(|(_, column)| self.named(column)).or_else(|| {
            usual.filter(|name| !self.is_chosen(name)).find_map(|name| self.named(name))
        })
    }

    fn is_chosen(&self, name: &str) -> bool {
        self.choices.roles.iter().any(|(_, column)| folded(column) == name)
    }

    fn roles(&self, (shape, needed, optional, barred): &Rule) -> Option<Vec<(String, String)>> {
        if barred.iter().any(|role| self.find(role).is_some()) {
            return None;
        }
        let with_column = |role: &str| Some((role.to_owned(), self.find(role)?));
        let mut roles = needed.iter().map(|role| with_column(role)).collect::<Option<Vec<_>>>()?;
        let is_arena = self.named("model_a").as_ref() == Some(&roles[0].1);
        roles.extend(optional.iter().chain(&SHARED).filter_map(|role| with_column(role)));
        if is_arena && self.find("rater").is_none() {
            roles.extend(self.named("judge").map(|column| ("rater".to_owned(), column)));
        }
        if *shape == Shape::BestWorst {
            let numbers = 3..=self.names.len();
            roles.extend(numbers.filter_map(|number| with_column(&format!("item{number}"))));
        }
        Some(roles)
    }

    fn control(
        &self,
        name: &str,
        (shape, roles): (Shape, &[(String, String)]),
    ) -> Result<Vec<String>> {
        let key = folded(name);
        let of_side = |side: usize| {
            let (role, column) = &roles[side];
            let names = [
                format!("{}_{key}", folded(column)),
                format!("{role}_{key}"),
                format!("{key}_{}", ["a", "b"][side]),
            ];
            names.iter().find_map(|name| self.find(name))
        };
        match shape.kind() {
            JudgementKind::Pairs => match [0, 1].map(of_side) {
                [Some(one), None] | [None, Some(one)] => Err(Error::data(format!(
                    "the control {} has the column {} for one side only",
                    quoted(name),
                    quoted(&one)
                ))
                .with_hint(format!("give both {}_{key} and {}_{key}", roles[0].0, roles[1].0))),
                both => Ok(both.into_iter().flatten().collect()),
            },
            _ => Ok(Vec::from_iter(self.find(&key).filter(|_| shape == Shape::Rankings))),
        }
    }
}

impl Shape {
    fn kind(self) -> JudgementKind {
        match self {
            Self::Rankings | Self::BestWorst => JudgementKind::Rankings,
            Self::Ratings => JudgementKind::Ratings,
            _ => JudgementKind::Pairs,
        }
    }
}

impl JudgementKind {
    /// Every kind.
    pub const ALL: &[Self] = &[Self::Pairs, Self::Rankings, Self::Ratings];

    /// As in the option and the argument that take it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Pairs => "pairs",
            Self::Rankings => "rankings",
            Self::Ratings => "ratings",
        }
    }

    fn forms(self) -> &'static str {
        match self {
            Self::Pairs => {
                "left,right,left_votes,right_votes[,ties] or left,right,winner or left,right,strength \
                 or winner,loser or chosen,rejected or model_a,model_b,winner"
            }
            Self::Rankings => "ranking,item,rank or item1,item2,...,best,worst",
            Self::Ratings => "id,grade with a row for each rating",
        }
    }
}

impl Form {
    /// The form, of one of these kinds, that some column names make.
    pub fn of(names: &[&str], kinds: &[JudgementKind], choices: &ColumnChoices) -> Result<Self> {
        choices.check()?;
        let matching = |kinds: &[JudgementKind]| {
            [false, true].into_iter().find_map(|takes_aliases| {
                let header = Header { names, choices, takes_aliases };
                let mut rules = RULES.iter().filter(|rule| kinds.contains(&rule.0.kind()));
                rules.find_map(|rule| Some((rule.0, header.roles(rule)?)))
            })
        };
        let Some((shape, roles)) = matching(kinds) else {
            return Err(no_form(
                names,
                kinds,
                matching(JudgementKind::ALL).map(|one| one.0.kind()),
            ));
        };
        let header = Header { names, choices, takes_aliases: false };
        if let (Shape::Winner | Shape::Preference, Some(ties)) = (shape, header.find("ties")) {
            return Err(Error::data("ties are counted only beside left_votes and right_votes")
                .with_hint("use the columns left,right,winner, and write tie as the winner")
                .in_column(ties));
        }
        let control = |name: &String| Ok((name.clone(), header.control(name, (shape, &roles))?));
        let controls = choices.controls.iter().map(control).collect::<Result<_>>()?;
        Ok(Self { shape, roles, controls })
    }

    /// The form of a table whose columns have their usual names.
    pub fn of_table(table: &Table, kind: JudgementKind, controls: &[String]) -> Result<Self> {
        let names: Vec<&str> = table.columns().iter().map(Column::name).collect();
        let choices = ColumnChoices { roles: Vec::new(), controls: controls.to_vec() };
        Self::of(&names, &[kind], &choices).map_err(|error| table.origin().blame(error))
    }

    /// Each column that is read: its usual name, and the one that it has.
    pub fn usual_names(&self) -> Vec<(String, String)> {
        let mut names = self.roles.clone();
        for (name, columns) in &self.controls {
            let usual = |side: usize| match columns.len() {
                1 => folded(name),
                _ => format!("{}_{}", self.roles[side].0, folded(name)),
            };
            names.extend(columns.iter().enumerate().map(|(side, one)| (usual(side), one.clone())));
        }
        names
    }

    /// Leaves out the controls that this table lacks and that pass a test, and gives their names.
    pub fn drop_controls(&mut self, test: impl Fn(&str) -> bool) -> Vec<String> {
        let dropped =
            self.controls.extract_if(.., |(name, columns)| columns.is_empty() && test(name));
        dropped.map(|(name, _)| name).collect()
    }

    /// What the table holds.
    pub fn kind(&self) -> JudgementKind {
        self.shape.kind()
    }

    /// The name of the column that plays a role.
    pub fn name_of(&self, role: &str) -> Option<&str> {
        self.roles.iter().find(|(own, _)| own == role).map(|(_, column)| column.as_str())
    }

    /// Whether the column of this name is read.
    pub fn uses(&self, column: &str) -> bool {
        self.roles.iter().any(|(_, own)| own == column) || self.numbers().any(|own| own == column)
    }

    /// The columns that hold numbers.
    pub fn numbers(&self) -> impl Iterator<Item = &str> {
        let of_controls = self.controls.iter().flat_map(|(_, columns)| columns);
        NUMBERS.iter().filter_map(|role| self.name_of(role)).chain(of_controls.map(String::as_str))
    }

    /// The columns whose cells are the ids of the items that were judged.
    pub fn item_columns(&self) -> Vec<&str> {
        let names_item = |role: &str| match self.shape {
            Shape::Preference => matches!(role, "winner" | "loser"),
            _ => matches!(role, "left" | "right" | "id") || role.starts_with("item"),
        };
        let columns = self.roles.iter().filter(|(role, _)| names_item(role));
        columns.map(|(_, column)| column.as_str()).collect()
    }

    /// Each control's name, and whether this table has its values. If not, the items must.
    pub fn controls(&self) -> impl Iterator<Item = (&str, bool)> {
        self.controls.iter().map(|(name, columns)| (name.as_str(), !columns.is_empty()))
    }

    /// The table's column in a role that the form may lack.
    pub(super) fn optional<'t, 'a>(
        &self,
        table: &'t Table<'a>,
        role: &str,
    ) -> Option<&'t Column<'a>> {
        table.column(self.name_of(role)?).ok()
    }

    /// The table's column in a role that the form has.
    pub(super) fn column<'t, 'a>(
        &self,
        table: &'t Table<'a>,
        role: &str,
    ) -> Result<&'t Column<'a>> {
        table.column(self.name_of(role).unwrap_or(role))
    }
}

impl ColumnChoices {
    fn check(&self) -> Result<()> {
        let mut known: Vec<&str> = RULES
            .iter()
            .flat_map(|rule| rule.1.iter().chain(rule.2))
            .chain(&SHARED)
            .copied()
            .collect();
        known.sort_unstable();
        known.dedup();
        let is_known = |role: &str| {
            known.contains(&role)
                || role.strip_prefix("item").is_some_and(|number| number.parse::<u16>().is_ok())
                || self.controls.iter().any(|name| role.ends_with(&folded(name)))
        };
        self.roles.iter().find(|(role, _)| !is_known(&folded(role))).map_or(Ok(()), |(role, _)| {
            Err(Error::setting(format!("no column of judgements is called {}", quoted(role)))
                .with_hint(format!(
                    "write our name first and yours second; ours are {}",
                    known.join(", ")
                )))
        })
    }
}

fn no_form(names: &[&str], kinds: &[JudgementKind], other: Option<JudgementKind>) -> Error {
    let wanted = Vec::from_iter(kinds.iter().map(|kind| kind.name())).join(" or ");
    let error =
        Error::data(format!("the columns {} are not one form of a {wanted} table", listed(names)));
    if let Some(name) = other.map(JudgementKind::name) {
        return error.with_hints(
            format!("they are a table of {name}, which goes with --{name}"),
            format!("they are a table of {name}, which goes with {name}="),
        );
    }
    let forms = Vec::from_iter(kinds.iter().map(|kind| kind.forms())).join(" or ");
    let role =
        RULES.iter().find(|rule| kinds.contains(&rule.0.kind())).map_or("left", |rule| rule.1[0]);
    error.with_hints(
        format!("use {forms}; or say which columns those are, as in --columns {role}=COL"),
        format!(
            "use {forms}; or say which columns those are, as in columns={{\"{role}\": \"COL\"}}"
        ),
    )
}
