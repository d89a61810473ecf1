//! Nothing is lost, whatever goes wrong.

use std::io::{Read, Write};

use crate::Folder;

#[test]
fn an_output_that_names_an_input_is_refused() {
    let folder = Folder::with_model();
    let before = [folder.read("train.csv"), folder.read("m")];
    std::fs::hard_link(folder.0.path().join("train.csv"), folder.0.path().join("link")).unwrap();
    for line in [
        "fit train.csv -o ./train.csv",
        "fit train.csv -o link",
        "predict m train.csv -o m",
        "predict m train.csv -o link",
    ] {
        folder.fails(line, "", 2, "is also an input");
    }
    let redirected = std::fs::File::open(folder.0.path().join("train.csv")).unwrap();
    assert_eq!(folder.command("fit - -o train.csv").stdin(redirected).output().unwrap().status.code(), Some(2));
    assert_eq!([folder.read("train.csv"), folder.read("m")], before);
}

#[test]
fn a_failed_or_killed_command_leaves_the_old_output() {
    let folder = Folder::with_model();
    let model = folder.read("m");
    folder.fails("fit - -o m", "a,y\n1,inf\n", 1, "is infinite");
    let mut child = folder.command("fit - -o m").spawn().unwrap();
    // A pipe holds less than this, so the command is at work when the write returns.
    child.stdin.as_mut().unwrap().write_all("1,2\n".repeat(100_000).as_bytes()).unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(folder.read("m"), model);

    folder.write("out.csv", "old");
    folder.fails(
        "predict m - -o out.csv",
        &format!("a,kind,same\n{}oops,x,1\n", "1,x,1\n".repeat(400_000)),
        1,
        ":400002:",
    );
    assert_eq!(folder.read("out.csv"), b"old");
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error() {
    let folder = Folder::with_model();
    let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
    let output = folder.command("predict m train.csv").stdout(full).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(output.stderr.starts_with(b"error: cannot write standard output"));
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let folder = Folder::with_model();
    folder.write("many.csv", &format!("a,kind,same\n{}", "1,x,1\n".repeat(100_000)));
    let mut child = folder.command("predict m many.csv").spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b""[..]));
}

#[test]
fn names_from_the_data_cannot_steer_the_terminal() {
    let outcome = Folder::new().pipe("fit - -o m --level 0", "a\x1b[2J,k,y\x07\n1,\x1b[31m,2\n2,b,3\n3,b,5\n");
    assert!(
        outcome.out.contains("a\\u{1b}[2J") && !outcome.out.contains(['\x1b', '\x07']),
        "{}{}",
        outcome.out,
        outcome.err
    );
}

#[cfg(target_os = "linux")]
#[test]
fn an_appended_standard_output_keeps_its_content() {
    let folder = Folder::with_model();
    for name in ["/dev/stdout", "/dev/fd/1"] {
        folder.write("old.csv", "old\n");
        let old = std::fs::File::options().append(true).open(folder.0.path().join("old.csv")).unwrap();
        assert!(folder.command(&format!("predict m train.csv -o {name}")).stdout(old).status().unwrap().success());
        assert_eq!(folder.read("old.csv"), format!("old\n{}", folder.ok("predict m train.csv")).as_bytes());
    }
}

#[cfg(unix)]
#[test]
fn a_dangling_link_gets_an_ordinary_file() {
    let folder = Folder::with_model();
    let path = |name| folder.0.path().join(name);
    std::os::unix::fs::symlink("dated.csv", path("latest.csv")).unwrap();
    folder.ok("predict m train.csv -o latest.csv");
    let permissions = |name| path(name).metadata().unwrap().permissions();
    assert!(path("latest.csv").is_symlink());
    assert_eq!(permissions("dated.csv"), permissions("train.csv"));
}
