//! CSV that we write.

use opticom_io::CsvText;

#[test]
fn text_stays_text_in_a_spreadsheet() {
    let mut csv = CsvText::default();
    ["=1+2", " @a", "-x", "+cmd|\"a\"", "a;=1", "-1.5", "+7", "plain", ""].into_iter().for_each(|text| csv.text(text));
    [0.1 + 0.2, 1e-300, f64::NAN].into_iter().for_each(|number| csv.number(number));
    csv.end_row();
    let expected = "'=1+2,' @a,'-x,\"'+cmd|\"\"a\"\"\",\"a;=1\",-1.5,+7,plain,,0.30000000000000004,1e-300,\n";
    assert_eq!(str::from_utf8(csv.as_bytes()), Ok(expected));
}
