//! A scratch folder in which the command runs.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

pub(crate) const ORDINALIS: &str = env!("CARGO_BIN_EXE_ordinalis");
pub(crate) const FIT_EXAMPLE: &str =
    "fit phones.csv --order poor,fair,good,excellent --model linear -o model.json";

pub(crate) struct Folder(tempfile::TempDir);

pub(crate) struct Ran {
    pub(crate) code: Option<i32>,
    pub(crate) out: String,
    pub(crate) err: String,
}

pub(crate) fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

impl Folder {
    pub(crate) fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, content)| folder.write(name, content));
        folder
    }

    /// With the files of `examples/`.
    pub(crate) fn example() -> Self {
        let folder = Self::with(&[]);
        for name in ["phones.csv", "pairs.csv", "test.csv"] {
            fs::copy(in_repository("examples").join(name), folder.path(name)).unwrap();
        }
        folder
    }

    /// The example, and `model.json` fitted to it.
    pub(crate) fn fitted() -> Self {
        let folder = Self::example();
        folder.succeeds(&format!("{FIT_EXAMPLE} --pairs pairs.csv"));
        folder
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The command with these words, which are split at spaces, and with all three streams piped.
    pub(crate) fn command(&self, words: &str) -> Command {
        let mut command = Command::new(ORDINALIS);
        command.args(words.split_whitespace()).current_dir(self.0.path());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub(crate) fn run(&self, words: &str, input: &str) -> Ran {
        let mut child = self.command(words).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ran { code: output.status.code(), out: text(output.stdout), err: text(output.stderr) }
    }

    #[track_caller]
    pub(crate) fn succeeds(&self, words: &str) -> Ran {
        let ran = self.run(words, "");
        assert_eq!(ran.code, Some(0), "{words}: {}", ran.err);
        ran
    }

    /// Asserts the exit code, that there is no result, and that the message has each of `parts`.
    #[track_caller]
    pub(crate) fn fails(&self, words: &str, code: i32, parts: &[&str]) {
        let ran = self.run(words, "");
        assert_eq!((ran.code, ran.out.as_str()), (Some(code), ""), "{words}: {}", ran.err);
        for part in parts {
            assert!(ran.err.contains(part), "{words}: no {part:?} in {}", ran.err);
        }
    }

    #[track_caller]
    pub(crate) fn json(&self, words: &str) -> Value {
        serde_json::from_str(&self.succeeds(words).out).unwrap()
    }
}

/// One column of CSV text.
pub(crate) fn column(table: &str, name: &str) -> Vec<String> {
    let mut reader = csv::Reader::from_reader(table.as_bytes());
    let index = reader.headers().unwrap().iter().position(|found| found == name).unwrap();
    reader.records().map(|row| row.unwrap()[index].to_owned()).collect()
}

pub(crate) fn numbers(table: &str, name: &str) -> Vec<f64> {
    column(table, name).iter().map(|cell| cell.parse().unwrap()).collect()
}
