//! Nothing is lost when things go wrong.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use crate::folder::{FIT_EXAMPLE, Folder, ORDINALIS};

/// The test items, over and over, to this many megabytes.
fn many_items(folder: &Folder, megabytes: usize) -> String {
    let test = folder.read("test.csv");
    let (header, rows) = test.split_once('\n').unwrap();
    format!("{header}\n{}", rows.repeat((megabytes << 20) / rows.len()))
}

fn count_files(folder: &Folder) -> usize {
    fs::read_dir(folder.path("")).unwrap().count()
}

#[test]
fn bad_input_leaves_the_earlier_output() {
    let folder = Folder::fitted();
    let model = folder.read("model.json");
    folder.fails("fit phones.csv -o model.json", 1, &["--order"]);
    folder.write("out.csv", "earlier");
    folder.write("late.csv", many_items(&folder, 10) + "P1,old,90,1,0,0,64,glass,return,no,\n");
    let files = count_files(&folder);
    folder.fails("predict model.json late.csv -o out.csv", 1, &["\"old\" is not a number"]);
    assert_eq!(
        (folder.read("model.json"), folder.read("out.csv"), count_files(&folder)),
        (model, "earlier".into(), files)
    );
}

#[test]
fn a_write_that_fails_leaves_the_earlier_output() {
    let folder = Folder::fitted();
    for words in [
        "predict model.json test.csv -o out.csv",
        "predict model.json test.csv -o out.parquet",
        FIT_EXAMPLE,
    ] {
        let name = words.rsplit(' ').next().unwrap();
        folder.write(name, "earlier");
        // A limit on the size of files makes writes fail midway, as a full disk does.
        let script = format!("trap '' XFSZ; ulimit -f 1; exec \"$0\" {words}");
        let ran = Command::new("sh")
            .args(["-c", &script, ORDINALIS])
            .current_dir(folder.path(""))
            .output()
            .unwrap();
        assert_eq!(ran.status.code(), Some(1));
        assert!(
            String::from_utf8_lossy(&ran.stderr).contains(&format!("{name}: cannot be written")),
            "{ran:?}"
        );
        assert_eq!(folder.read(name), "earlier");
    }
}

#[test]
fn a_kill_leaves_the_earlier_output() {
    let folder = Folder::fitted();
    folder.write("out.csv", "earlier");
    let mut child = folder.command("predict model.json - -o out.csv").spawn().unwrap();
    // It reads 16 MB ahead at most, so by now it has written rows, and it waits for more.
    let mut input = child.stdin.take().unwrap();
    input.write_all(many_items(&folder, 20).as_bytes()).unwrap();
    child.kill().unwrap();
    assert_eq!(child.wait().unwrap().signal(), Some(9));
    assert_eq!(folder.read("out.csv"), "earlier");
}

#[test]
fn a_closed_pipe_ends_predict_quietly() {
    let folder = Folder::fitted();
    folder.write("many.csv", many_items(&folder, 1));
    let mut child = folder.command("predict model.json many.csv").spawn().unwrap();
    let first_line = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let ran = child.wait_with_output().unwrap();
    assert!(first_line.starts_with("id,grade"));
    assert_eq!((ran.status.code(), ran.stderr.as_slice()), (Some(0), &b""[..]));
}

#[test]
fn a_closed_pipe_loses_no_other_file() {
    let folder = Folder::with(&[
        ("items.csv", "id\na\nb\n"),
        ("pairs.csv", "winner,loser,rater\na,b,ann\nb,a,bo\n"),
    ]);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut fill = folder.command("fill items.csv --pairs pairs.csv --raters raters.csv");
    assert_eq!(fill.stdout(writer).output().unwrap().status.code(), Some(0));
    assert_eq!(crate::folder::column(&folder.read("raters.csv"), "name"), ["ann", "bo"]);
}

#[test]
fn a_model_past_the_limit_is_refused_unread() {
    let folder = Folder::with(&[("huge.json", "{")]);
    let file = fs::File::options().write(true).open(folder.path("huge.json")).unwrap();
    file.set_len(5 << 30).unwrap();
    // A gigabyte of memory could not hold it.
    let script = "ulimit -v 1000000; exec \"$0\" summary huge.json --threads 1";
    let ran = Command::new("sh")
        .args(["-c", script, ORDINALIS])
        .current_dir(folder.path(""))
        .output()
        .unwrap();
    assert!(String::from_utf8_lossy(&ran.stderr).contains("limit of 4 GiB"), "{ran:?}");
}

#[test]
fn no_input_is_overwritten_under_any_name() {
    let folder = Folder::fitted();
    symlink("test.csv", folder.path("link.csv")).unwrap();
    let test = folder.read("test.csv");
    for words in [
        "predict model.json test.csv -o ./test.csv",
        "predict model.json test.csv -o link.csv",
        "predict model.json test.csv -o model.json",
        "fit phones.csv --pairs pairs.csv -o pairs.csv",
    ] {
        folder.fails(words, 2, &["is an input"]);
    }
    let redirected = folder
        .command("predict model.json - -o test.csv")
        .stdin(fs::File::open(folder.path("test.csv")).unwrap())
        .output();
    assert_eq!((redirected.unwrap().status.code(), folder.read("test.csv")), (Some(2), test));
}

#[test]
fn replacing_a_file_keeps_its_link_and_its_mode() {
    let folder = Folder::fitted();
    folder.write("kept.csv", "earlier");
    fs::set_permissions(folder.path("kept.csv"), fs::Permissions::from_mode(0o640)).unwrap();
    symlink("kept.csv", folder.path("link.csv")).unwrap();
    folder.succeeds("predict model.json test.csv -o link.csv");
    assert!(
        folder.path("link.csv").is_symlink() && folder.read("kept.csv").starts_with("id,grade")
    );
    assert_eq!(fs::metadata(folder.path("kept.csv")).unwrap().permissions().mode() & 0o777, 0o640);
    folder.fails(
        "predict model.json test.csv -o absent/out.csv",
        1,
        &["absent/out.csv: cannot be written"],
    );
}

#[test]
fn a_damaged_or_newer_model_is_refused() {
    let folder = Folder::fitted();
    let model = folder.read("model.json");
    for (content, part) in [
        (&model[..model.len() / 2], "not a valid ordinalis model"),
        ("", "empty"),
        (&folder.read("test.csv"), "comes before the items"),
        (&model.replacen("\"version\":2", "\"version\":3", 1), "upgrade"),
        (&model.replacen("\"poor\",", "", 1), "not a valid ordinalis model"),
    ] {
        folder.write("edited.json", content);
        folder.fails("predict edited.json test.csv", 1, &["edited.json", part]);
    }
}
