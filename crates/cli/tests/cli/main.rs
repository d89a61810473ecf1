//! The command as a user runs it.

mod commands;
mod explaining;
mod large;
mod learning;
mod reading;
mod safety;
mod targets;

use std::io::Write;
use std::process::{Command, Stdio};

/// A folder with `train.csv`, in which `y = 2a + 10·[kind is "02"]` and `same` is constant.
struct Folder(tempfile::TempDir);

struct Outcome {
    status: Option<i32>,
    out: String,
    err: String,
}

impl Folder {
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        let row = |row: u32| {
            format!(
                "r{row},{},{},1,{}\n",
                row % 50,
                ["x", "02"][row as usize % 3 / 2],
                2 * (row % 50) + row % 3 / 2 * 10
            )
        };
        folder
            .write("train.csv", &format!("name,a,kind,same,y\n{}r200,1,x,1,\n", (0..200).map(row).collect::<String>()));
        folder
    }

    /// The folder with the model `m` too, which reproduces the target.
    fn with_model() -> Self {
        let folder = Self::new();
        folder.ok("fit train.csv -o m --level 0 --lambda 1e-12");
        folder
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::write(self.0.path().join(name), text).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.0.path().join(name)).unwrap()
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_opticom"));
        command
            .args(line.split(' '))
            .current_dir(&self.0)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    fn pipe(&self, line: &str, input: &str) -> Outcome {
        let mut child = self.command(line).spawn().unwrap();
        // A command that fails early does not read its input.
        child.stdin.take().unwrap().write_all(input.as_bytes()).ok();
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Outcome { status: output.status.code(), out: text(output.stdout), err: text(output.stderr) }
    }

    #[track_caller]
    fn ok(&self, line: &str) -> String {
        let outcome = self.pipe(line, "");
        assert_eq!(outcome.status, Some(0), "{}", outcome.err);
        outcome.out
    }

    #[track_caller]
    fn json(&self, line: &str) -> serde_json::Value {
        serde_json::from_str(&self.ok(&format!("{line} --json"))).unwrap()
    }

    #[track_caller]
    fn fails(&self, line: &str, input: &str, status: i32, message: &str) {
        let outcome = self.pipe(line, input);
        assert!(
            outcome.status == Some(status) && outcome.err.contains(message),
            "{:?}: {}",
            outcome.status,
            outcome.err
        );
    }
}

impl Outcome {
    /// The last column below the header, to three decimals.
    #[track_caller]
    fn predictions(&self) -> Vec<f64> {
        assert_eq!(self.status, Some(0), "{}", self.err);
        let last = |line: &str| line.rsplit(',').next().unwrap().parse::<f64>().unwrap();
        self.out.lines().skip(1).map(|line| (last(line) * 1e3).round() / 1e3).collect()
    }
}
