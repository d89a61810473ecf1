//! Fetching, against a server on the loopback interface.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::thread;

use tempfile::TempDir;

use super::*;

const UPSTREAM: &str = " 18.0  a 1\t\"first car\"\n ?  b 2\n\n 25.5  c 2\n";
const SHA256: &str = "97fcb578b35312ca0ffb2b4c40a19c689bf0e4394bc51ab16c5aa97cca17987d";
const PREPARED: &str = "origin,mpg\nUSA,18.0\nEurope,25.5\n";

fn set(url: &str) -> Set {
    let origins = [("1", "USA"), ("2", "Europe")].map(|(code, label)| (code.into(), label.into()));
    Set {
        name: "cars".into(),
        file: "cars.data".into(),
        url: url.into(),
        sha256: SHA256.into(),
        separator: ' ',
        columns: ["mpg", "", "origin"].map(String::from).into(),
        labels: [("origin".into(), origins.into())].into(),
        missing: "?".into(),
        target: "mpg".into(),
        rows: 2,
        ..Set::default()
    }
}

/// The set at a server that answers one request with these bytes, and then closes.
fn served(response: String) -> Set {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/cars.data", listener.local_addr().unwrap());
    thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).for_each(drop);
        stream.write_all(response.as_bytes()).unwrap();
    });
    set(&url)
}

fn response(status: &str, body: &str) -> String {
    format!("HTTP/1.1 {status}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{body}", body.len())
}

fn cache(folder: &TempDir, mirror: Option<&TempDir>) -> Cache {
    Cache { folder: folder.path().into(), mirror: mirror.map(|mirror| mirror.path().into()), agent: agent(None) }
}

fn fetched(cache: &Cache, set: &Set) -> Result<String, String> {
    cache.prepared(set).map(|path| fs::read_to_string(path).unwrap()).map_err(|error| format!("{error:#}"))
}

#[test]
fn a_download_is_prepared_and_kept_until_it_is_damaged() {
    let folder = TempDir::new().unwrap();
    let cache = cache(&folder, None);
    assert_eq!(fetched(&cache, &served(response("200 OK", UPSTREAM))).unwrap(), PREPARED);
    assert_eq!(fetched(&cache, &served(response("404 Not Found", ""))).unwrap(), PREPARED);
    let kept = folder.path().join("upstream/cars.data");
    fs::write(&kept, "damaged").unwrap();
    assert_eq!(fetched(&cache, &served(response("200 OK", UPSTREAM))).unwrap(), PREPARED);
    assert_eq!(fs::read_to_string(kept).unwrap(), UPSTREAM);
}

#[test]
fn a_failed_download_says_why_and_what_to_do_and_leaves_nothing() {
    let whole = response("200 OK", UPSTREAM);
    let failures = [
        (response("200 OK", &UPSTREAM.replace("18", "19")), "checksum"),
        (response("404 Not Found", "gone"), "404"),
        (whole[..whole.len() - 5].to_owned(), "disconnected"),
        (String::new(), "disconnected"),
    ];
    for (response, cause) in failures {
        let folder = TempDir::new().unwrap();
        let message = fetched(&cache(&folder, None), &served(response)).unwrap_err();
        assert!([cause, "cars.data", MIRROR].iter().all(|part| message.contains(part)), "{message}");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
    }
}

#[test]
fn https_begins_a_handshake() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("https://{}/cars.data", listener.local_addr().unwrap());
    let server =
        thread::spawn(move || BufReader::new(listener.accept().unwrap().0).fill_buf().unwrap().first().copied());
    assert!(fetched(&cache(&TempDir::new().unwrap(), None), &set(&url)).is_err());
    // The type of a TLS handshake record.
    assert_eq!(server.join().unwrap(), Some(22));
}

#[test]
fn a_mirror_comes_first_and_is_verified_too() {
    let (mirror, absent) = (TempDir::new().unwrap(), served(response("404 Not Found", "")));
    let through_mirror = |set: &Set| fetched(&cache(&TempDir::new().unwrap(), Some(&mirror)), set);
    assert_eq!(through_mirror(&served(response("200 OK", UPSTREAM))).unwrap(), PREPARED);
    fs::write(mirror.path().join("cars.data"), UPSTREAM).unwrap();
    assert_eq!(through_mirror(&absent).unwrap(), PREPARED);
    fs::write(mirror.path().join("cars.data"), "other").unwrap();
    assert!(through_mirror(&absent).unwrap_err().contains("checksum"));
}

#[test]
fn sets_are_chosen_by_name() {
    let chosen = |names: &[&str]| Choice { sets: names.iter().map(|&name| name.into()).collect() }.chosen();
    assert!(chosen(&[]).unwrap().iter().all(|set| set.columns.contains(&set.target) && set.sha256.len() == 64));
    assert_eq!(Vec::from_iter(chosen(&["SLID", "cpuSmall"]).unwrap().iter().map(|set| set.rows)), [8192, 3987]);
    assert!(chosen(&["iris"]).unwrap_err().to_string().contains("the sets are abalone, auto-mpg"));
}
