//! `fill` and `suggest`, text and ratings.

use crate::folder::{Folder, column, numbers};

const ITEMS: &str =
    "id,note,team,grade\na,very bad,x,low\nb,bad,x,\nc,good,y,\nd,very good,y,high\n";
const PAIRS: &str = "left,right,left_votes,right_votes\na,b,5,5\na,c,0,9\nb,d,0,9\nc,d,5,5\n";
const GIVEN: &str = "items.csv --order low,high --text note --pairs pairs.csv";

fn folder() -> Folder {
    Folder::with(&[("items.csv", ITEMS), ("pairs.csv", PAIRS)])
}

#[test]
fn fill_grades_the_ungraded_or_ranks_them_all() {
    let filled = folder().succeeds(&format!("fill {GIVEN}")).out;
    assert!(
        filled.starts_with("id,grade,score,p_low,p_high,score_se,score_low,score_high,group\n")
    );
    assert_eq!(column(&filled, "grade"), ["low", "low", "high", "high"]);
    let ranked = folder().succeeds("fill items.csv --ignore note,team,grade --pairs pairs.csv").out;
    assert!(ranked.starts_with("id,score,rank,"));
    assert!(numbers(&ranked, "rank")[..2].iter().all(|&rank| rank > 2.0));
}

#[test]
fn suggest_names_pairs_or_items() {
    let folder = folder();
    let within = folder.succeeds(&format!("suggest {GIVEN} --within team -n 5"));
    assert_eq!(within.out.lines().count(), 3);
    assert!(within.err.contains("only 2 choices"));
    let mut items = column(&folder.succeeds(&format!("suggest {GIVEN} --to-grade -n 2")).out, "id");
    items.sort();
    assert_eq!(items, ["b", "c"]);
    folder.write("some.csv", "left,right\nb,c\nb,z\n");
    folder.fails(
        &format!("suggest {GIVEN} --candidates some.csv"),
        1,
        &["some.csv", "line 3", "\"z\""],
    );
    folder.write("fresh.csv", "id\na\nb\nc\n");
    assert_eq!(folder.succeeds("suggest fresh.csv -n 2").out.lines().count(), 3);
}

#[test]
fn ratings_stand_in_for_grades_and_their_raters_are_listed() {
    let folder = Folder::with(&[
        ("items.csv", "id,x\na,1\nb,2\nc,3\n"),
        (
            "ratings.csv",
            "ID,Rater,Grade\na,ann,1\na,bo,2\nb,ann,2\nb,bo,3\nc,ann,2\nc,bo,3\nc,cy,\n",
        ),
    ]);
    folder.succeeds("fit items.csv --ratings ratings.csv -o model.json");
    assert_eq!(folder.json("summary model.json --json")["raters"][1]["name"], "bo");
    folder.succeeds("fill items.csv --ratings ratings.csv --raters raters.csv");
    let severity = numbers(&folder.read("raters.csv"), "severity");
    assert!(severity[0] > 0.0 && severity[1] < 0.0);
    folder.write("ratings.csv", "id,grade\na,1\nq,2\n");
    folder.fails("fill items.csv --ratings ratings.csv", 1, &["ratings.csv", "line 3", "\"q\""]);
}

#[test]
fn a_column_of_evidence_that_is_not_used_is_named() {
    let folder = folder();
    assert!(!folder.succeeds(&format!("fill {GIVEN}")).err.contains("not used"));
    folder.write("pairs.csv", "Winner,loser,n\nc,a,9\nd,b,9\n");
    folder.write("ratings.csv", "id,judge,grade\nb,ann,low\nc,bo,high\n");
    let said = folder.succeeds(&format!("fill {GIVEN} --ratings ratings.csv")).err;
    assert!(said.contains("pairs.csv: these columns are not used: \"n\";"), "{said}");
    assert!(said.contains("ratings.csv: these columns are not used: \"judge\";"), "{said}");
}
