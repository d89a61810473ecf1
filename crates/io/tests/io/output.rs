//! Files and CSV that we write.

use std::fs;

use opticom_io::{CsvText, OutputFile};

#[test]
fn text_stays_text_in_a_spreadsheet() {
    let mut csv = CsvText::default();
    ["=1+2", " @a", "-x", "+cmd|\"a\"", "a;=1", "-1.5", "+7", "plain", ""].into_iter().for_each(|text| csv.text(text));
    [0.1 + 0.2, 1e-300, f64::NAN].into_iter().for_each(|number| csv.number(number));
    csv.end_row();
    let expected = "'=1+2,' @a,'-x,\"'+cmd|\"\"a\"\"\",\"a;=1\",-1.5,+7,plain,,0.30000000000000004,1e-300,\n";
    assert_eq!(str::from_utf8(csv.as_bytes()), Ok(expected));
}

#[test]
fn an_unfinished_file_leaves_the_old_one_and_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out");
    OutputFile::save(&path, b"old").unwrap();
    let mut file = OutputFile::create(&path).unwrap();
    file.write(b"half of the new").unwrap();
    assert_eq!(fs::read(&path).unwrap(), b"old");
    drop(file);
    assert_eq!(fs::read(&path).unwrap(), b"old");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn a_link_is_followed_and_stays_a_link() {
    let folder = tempfile::tempdir().unwrap();
    let (file, link) = (folder.path().join("file"), folder.path().join("link"));
    fs::write(&file, "old").unwrap();
    std::os::unix::fs::symlink(&file, &link).unwrap();
    OutputFile::save(&link, b"new").unwrap();
    assert!(link.is_symlink());
    assert_eq!(fs::read(&file).unwrap(), b"new");
}
