//! Reading a table of judgements in any form, and making a leaderboard of it.

use std::io::Cursor;

use ordinalis::{
    Column, ColumnChoices, Form, JudgementKind, Leaderboard, Penalty, Progress, RankSettings,
    Result, Table,
};
use ordinalis_io::dataset::{DatasetBuilder, Judgements, RankInput};
use ordinalis_io::{ColumnType, ReadOptions, TableReader};
use ordinalis_report::Report;

use crate::{Random, Target, splice_word};

const WORDS: &[&str] = &[
    "", ",", "\n", "a", "b", "c", "0", "1", "2", "-1", "0.5", "127", "1e9", "1e300", "1e-300",
    "tie", "A>>B", "left", "rater", "count",
];

/// The forms of judgements, and `rank`. The first byte chooses the settings.
pub struct JudgementsTarget;

impl Target for JudgementsTarget {
    fn seeds() -> Vec<Vec<u8>> {
        [
            "0left,right,left_votes,right_votes,ties\na,b,3,1,1\nb,c,2,2,0\nc,a,1,4,2\n",
            "1model_a,model_b,winner,judge\na,b,model_a,x\nb,c,tie,y\nc,a,A>>B,x\nb,a,B>A,y\n",
            "2left,right,strength,set\na,b,2,p\nb,c,-1,p\nc,a,0,q\na,c,1,q\nb,a,1,r\n",
            "4ranking,item,rank,set\n1,a,1,p\n1,b,2,p\n1,c,2,p\n2,c,1,q\n2,a,2,q\n2,b,3,q\n",
            "1item1,item2,item3,best,worst,count\na,b,c,a,c,2\nb,c,d,c,,1\na,c,d,d,a,1\n",
            "8chosen,rejected,chosen_size,rejected_size\na,b,1,2\nb,c,5,2\nc,a,3,3\nb,a,2,1\n",
        ]
        .map(Vec::from)
        .into()
    }

    fn edit(input: &mut Vec<u8>, random: &mut Random) {
        splice_word(input, WORDS, random);
    }

    fn check(input: &[u8]) -> bool {
        let Some((&choice, file)) = input.split_first() else { return false };
        let Ok(board) = rank(choice, file) else { return false };
        assert!(board.standings.iter().all(|one| one.score.is_finite()), "{board}");
        assert!(!board.to_string().is_empty() && !Report::of_leaderboard(&board).html().is_empty());
        true
    }
}

fn rank(choice: u8, file: &[u8]) -> Result<Leaderboard> {
    let named = |bit: u8, name: &str| (choice & bit > 0).then(|| name.to_owned());
    let mut settings = RankSettings::default();
    settings.penalty = if choice & 1 > 0 { Penalty::Fixed(0.0) } else { Penalty::Auto };
    (settings.cluster, settings.by) = (named(2, "set"), named(4, "set"));
    let choices = ColumnChoices { roles: Vec::new(), controls: Vec::from_iter(named(8, "size")) };

    let mut options = ReadOptions::default();
    (options.delimiter, options.encoding) = (Some(b','), Some("utf-8".to_owned()));
    let mut reader = TableReader::new("file", Cursor::new(file.to_vec()), &options)?;
    reader.read_rest_as(ColumnType::Text);
    let table = reader.read_all()?;
    let names: Vec<&str> = table.columns().iter().map(Column::name).collect();
    let form = Form::of(&names, &[JudgementKind::Pairs, JudgementKind::Rankings], &choices)?;
    let mut builder = DatasetBuilder::new(Table::without_columns(0)?);
    builder.comparisons.push(Judgements::new(table, form, false)?);
    RankInput::new(builder, &settings)?.rank(&settings, &Progress::default())
}
