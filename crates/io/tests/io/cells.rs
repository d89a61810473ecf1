//! What cells mean, and which type a column of them gets.

use opticom_io::{DateOrder, Decimal, ReadOptions, Remedy};

use crate::{assert_refused, read, read_with, try_read};

/// A file whose first column has these cells.
fn column<S: AsRef<str>>(cells: impl IntoIterator<Item = S>) -> String {
    cells.into_iter().fold("a,y\n".to_owned(), |text, cell| text + &format!("\"{}\",1\n", cell.as_ref()))
}

fn numbers_and(others: &[&str]) -> String {
    column((0..40).map(|row| format!("{row}.5")).chain(others.iter().map(|&other| other.to_owned())))
}

#[test]
fn numbers_are_read_in_every_spelling() {
    let cells = [
        "1e-19", "+2", ".5", "3.", "−4", "(5.5)", "6.5-", "$1,200", "-$7", "8 €", "12.3%", "1'000", "1.5D+03", "None",
        "-",
    ];
    assert_eq!(
        read("t.csv", column(cells))[0],
        "a: 0.0000000000000000001 2 0.5 3 -4 -5.5 -6.5 1200 -7 8 0.123 1000 1500 _ _"
    );
    assert_eq!(read("t.csv", column(["TRUE", "false", "True", ""]))[0], "a: 1 0 1 _");
}

#[test]
fn the_decimal_mark_follows_the_evidence() {
    assert_eq!(read("t.csv", "a;b\n1.234;0,5\n2.500;1\n")[0], "a: 1234 2500");
    assert_eq!(read("t.csv", "a;b\n1.234;0.5\n2.500;1\n")[0], "a: 1.234 2.5");
    assert_eq!(read("t.csv", "a;b\n1,234;1\n2,500;1\n")[0], "a: 1.234 2.5");
    assert_refused("t.csv", "a;b\n1.234;1\n", "t.csv:2: column 1 (\"a\"): \"1.234\" may have decimals or thousands");
    assert_refused("t.tsv", "a\tb\n1,234\t1\n", "t.tsv:2: column 1 (\"a\"): \"1,234\" may have decimals or thousands");
    assert_refused(
        "t.csv",
        "a;b\n1,5;1\n2,5;1\n3.5;1\n",
        "t.csv:4: column 1 (\"a\"): \"3.5\" has another decimal mark",
    );
    assert_refused("t.csv", numbers_and(&["3,5"]), "t.csv:42: column 1 (\"a\"): \"3,5\" has another decimal mark");
    let options = ReadOptions { decimal: Some(Decimal::Comma), ..ReadOptions::default() };
    assert_eq!(read_with("t.csv", "a;b\n1.234;1\n", &options)[0], "a: 1234");
}

#[test]
fn a_stray_word_is_an_error_and_never_a_label() {
    for word in ["12k", "unknown", "<0.5", "2024-01-01"] {
        assert_refused("t.csv", numbers_and(&[word]), &format!("t.csv:42: column 1 (\"a\"): {word:?} is not a number"));
    }
    assert_refused("t.csv", numbers_and(&["unknown"; 100]), "t.csv:42: column 1 (\"a\"): \"unknown\" is not a number");
    assert_refused(
        "t.csv",
        column(["oops", "0", "1", "0", "1"]),
        "t.csv:2: column 1 (\"a\"): \"oops\" is not a number",
    );
    assert_refused(
        "t.csv",
        column(["2024-01-01", "2024-01-02", "soon"]),
        "t.csv:4: column 1 (\"a\"): \"soon\" is not a date",
    );
    for infinite in ["inf", "-Infinity", "1e999"] {
        assert_refused(
            "t.csv",
            numbers_and(&[infinite]),
            &format!("t.csv:42: column 1 (\"a\"): {infinite:?} is infinite"),
        );
    }
}

#[test]
fn marks_among_numbers_are_missing() {
    for mark in ["***", "---", "—", "MM", "..", "#DIV/0!", "n.d."] {
        assert_eq!(read("t.csv", column(["1", mark, "2", "1", mark, "2"]))[0], "a: 1 _ 2 1 _ 2", "{mark}");
    }
    assert_eq!(read("t.csv", column(["MM", "FF", "***"]))[0], "a: 'MM' 'FF' '***'");
}

#[test]
fn one_unit_on_every_cell_is_taken_off() {
    assert_eq!(read("t.csv", column(["12.5 kg", "3kg", "", "1,200.5 Kg"]))[0], "a: 12.5 3 _ 1200.5");
    assert_eq!(read("t.csv", column(["1 month", "36 months"]))[0], "a: 1 36");
    assert_eq!(try_read("t.csv", column(["7.5 °C", "-2 °C"])).unwrap().units["a"], "°C");
    let mixed =
        |every: usize| column((0..40).map(|row| format!("{row}.5 {}", if row % every == 1 { "g" } else { "kg" })));
    assert_refused("t.csv", mixed(40), "t.csv:3: column 1 (\"a\"): \"1.5 g\"");
    assert_refused("t.csv", mixed(2), "t.csv:2: column 1 (\"a\"): \"0.5 kg\"");
}

#[test]
fn periods_are_the_times_at_which_they_start() {
    let periods = [
        (["Jan-15", "Apr-15"], "[2015-01-01] [2015-04-01]"),
        (["2015Q1", "2015Q2"], "[2015-01-01] [2015-04-01]"),
        (["Q1 2015", "Q2 2015"], "[2015-01-01] [2015-04-01]"),
        (["2015/01", "2015/04"], "[2015-01-01] [2015-04-01]"),
        (["2015M01", "2015M04"], "[2015-01-01] [2015-04-01]"),
        (["2015-W01", "2015-W02"], "[2014-12-29] [2015-01-05]"),
        (["2010/11", "2011/12"], "'2010/11' '2011/12'"),
    ];
    periods.into_iter().for_each(|(cells, times)| assert_eq!(read("t.csv", column(cells))[0], format!("a: {times}")));
}

#[test]
fn years_of_two_digits_stay_together() {
    let ends = |cells: Vec<String>| {
        let shown = read("t.csv", column(cells)).remove(0);
        format!("{} {}", &shown[3..15], &shown[shown.len() - 12..])
    };
    let yearly = |years: std::ops::Range<i32>| Vec::from_iter(years.map(|year| format!("31/12/{:02}", year % 100)));
    assert_eq!(ends(yearly(1958..2004)), "[1958-12-31] [2003-12-31]");
    assert_eq!(ends(yearly(1995..2046)), "[1995-12-31] [2045-12-31]");
    assert_eq!(ends(["31.12.98", "5.1.03"].map(String::from).into()), "[1998-12-31] [2003-01-05]");
    let daily = (3..6).flat_map(|month| (1..29).map(move |day| format!("21/{month:02}/{day:02}")));
    assert_eq!(ends(daily.collect()), "[2021-03-01] [2021-05-28]");
    assert_refused(
        "t.csv",
        column(yearly(1920..2020)),
        "t.csv:2: column 1 (\"a\"): \"31/12/20\" is in a column that spans",
    );
}

#[test]
fn labels_may_look_like_numbers() {
    assert_eq!(read("t.csv", column(["2", "4", "5more", "2", "4", "5more"]))[0], "a: '2' '4' '5more' '2' '4' '5more'");
    assert_eq!(read("t.csv", column(["a", "Na", "b", "007", "None", "NA"]))[0], "a: 'a' 'Na' 'b' '007' 'None' _");
    assert_eq!(read("t.csv", column(["1E5", "2E1", "2D1"]))[0], "a: '1E5' '2E1' '2D1'");
    assert_eq!(read("t.csv", column(["1A", "2A", "1D", "2D"]))[0], "a: '1A' '2A' '1D' '2D'");
    assert_eq!(read("t.csv", column(["02134", "10027", "00501"]))[0], "a: '02134' '10027' '00501'");
    assert_eq!(read("t.csv", "month,y\n01,1\n12,2\n")[0], "month: 1 12");
    assert_eq!(read("t.csv", column(["1.2.10", "1.3.11"]))[0], "a: '1.2.10' '1.3.11'");
    assert_eq!(read("t.csv", column(["10-20", "20-30", "May"]))[0], "a: '10-20' '20-30' 'May'");
    let tickets = (0..100).map(|row| if row % 4 == 0 { format!("PC {row}") } else { format!("{}", 1000 + row) });
    assert!(read("t.csv", column(tickets))[0].starts_with("a: 'PC 0' '1001'"));
}

#[test]
fn dates_are_read_in_every_spelling() {
    let seconds =
        |cell| try_read("t.csv", column([cell])).unwrap().columns()[0].values.numbers().map(|numbers| numbers[0]);
    // date -ud 2024-01-31 +%s
    let midnight = 1_706_659_200.0;
    let dates = [
        "2024-01-31",
        "2024/1/31",
        "31/01/2024",
        "1/31/24",
        "31.01.2024",
        "31 Jan 2024",
        "31-JAN-24",
        "31JAN2024",
        "January 31, 2024",
    ];
    dates.into_iter().for_each(|date| assert_eq!(seconds(date), Some(midnight), "{date}"));
    let stamps = [
        "2024-01-31T13:30:00Z",
        "2024-01-31 13:30",
        "2024-01-31 19:00:00+05:30",
        "2024-01-31 08:30:00.000 -0500",
        "2024-01-31 14:30:00+01",
        "1/31/2024 1:30 PM",
        "1/31/2024 8:30:00 AM EST",
        "20240131T133000Z",
        "Wed, 31 Jan 2024 13:30:00 GMT",
    ];
    stamps.into_iter().for_each(|stamp| assert_eq!(seconds(stamp), Some(midnight + 48_600.0), "{stamp}"));
    assert_eq!(seconds("2024-01-31 12:00:00.25 AM"), Some(midnight + 0.25));
    assert_eq!(seconds("2024-01"), Some(midnight - 30.0 * 86_400.0));
    assert_eq!(seconds("08:30:15"), Some(30_615.0));
    assert_eq!(seconds("09:00-17:00"), None);
}

#[test]
fn day_and_month_are_never_guessed() {
    assert_refused(
        "t.csv",
        column(["01/02/2024"]),
        "t.csv:2: column 1 (\"a\"): \"01/02/2024\" may have the day or the month",
    );
    assert_eq!(read("t.csv", column(["01/02/2024", "13/02/2024"]))[0], "a: [2024-02-01] [2024-02-13]");
    assert_eq!(read("t.csv", column(["01/02/2024", "02/13/2024"]))[0], "a: [2024-01-02] [2024-02-13]");
    assert_eq!(read("t.csv", "a,b\n01/02/2024,13/02/2024\n")[0], "a: [2024-02-01]");
    assert_refused(
        "t.csv",
        column(["13/02/2024", "02/13/2024"]),
        "t.csv:3: column 1 (\"a\"): \"02/13/2024\" has day and",
    );
    let options = ReadOptions { dates: Some(DateOrder::MonthFirst), ..ReadOptions::default() };
    assert_eq!(read_with("t.csv", column(["01/02/2024"]), &options)[0], "a: [2024-01-02]");
}

#[test]
fn evidence_in_the_last_row_of_a_long_file_counts() {
    let padding = "x".repeat(4000);
    let text = format!("late,day,pad\n{}red,13/02/2024,\n", format!(",01/02/2024,{padding}\n").repeat(4400));
    let table = try_read("t.csv", text).unwrap();
    assert_eq!((table.rows(), table.lines.line(4400)), (4401, 4402));
    assert_eq!(crate::shown(&table.select(&[0, 4400]))[..2], ["late: _ 'red'", "day: [2024-02-01] [2024-02-13]"]);
}

#[test]
fn an_error_has_a_remedy_and_names_no_flag() {
    let cases = [
        (b"a;b\n1.234;1\n".to_vec(), Some(Remedy::Decimal)),
        (column(["01/02/2024"]).into(), Some(Remedy::DateOrder)),
        (column(["2024-01-01", "2024-01-02", "soon"]).into(), Some(Remedy::Categorical)),
        (numbers_and(&["12k"]).into(), Some(Remedy::CorrectCell)),
        (numbers_and(&["inf"]).into(), None),
        (b"a,b\nK\xf6ln,1\n".to_vec(), Some(Remedy::Encoding)),
        (b"a\0,\0b\0\n\0".repeat(9), Some(Remedy::Utf16)),
    ];
    for (bytes, remedy) in cases {
        let error = try_read("t.csv", bytes).unwrap_err();
        assert!(error.remedy() == remedy && !error.to_string().contains("--"), "{error}: {:?}", error.remedy());
    }
}
