//! Names and numbers as they appear on the page.

/// A user's text, safe inside an element or a quoted attribute.
pub(super) fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '&' => escaped.push_str("&amp;"),
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '"' => escaped.push_str("&quot;"),
            '\'' => escaped.push_str("&#39;"),
            _ => escaped.push(if character.is_control() { ' ' } else { character }),
        }
    }
    escaped
}

/// At most `most` characters, for places that cannot wrap.
pub(super) fn shorten(text: &str, most: usize) -> String {
    if text.chars().count() <= most { text.to_owned() } else { text.chars().take(most - 1).chain(['…']).collect() }
}

/// Three significant digits.
pub(super) fn number(value: f64) -> String {
    number_to(value, value.abs() / 100.0)
}

/// As many digits as tell apart numbers that are `step` from each other.
pub(super) fn number_to(value: f64, step: f64) -> String {
    let exponent = |x: f64| (x.abs().log10() + 1e-9).floor() as i32;
    if value.is_nan() || value.abs() <= step * 1e-6 {
        return "0".to_owned();
    }
    let (size, last) = (exponent(value), exponent(step));
    let fixed = |scale: i32, suffix: &str| {
        let digits = format!("{:.*}", (scale - last).clamp(0, 15) as usize, value / 10_f64.powi(scale));
        let digits = if digits.contains('.') { digits.trim_end_matches('0').trim_end_matches('.') } else { &digits };
        format!("{digits}{suffix}")
    };
    let text = match size {
        -4..=3 => fixed(0, ""),
        4..=5 if last >= 1 => fixed(3, "k"),
        6..=8 if last >= 3 => fixed(6, "M"),
        4..=14 if size - last > 3 => fixed(0, ""),
        _ => fixed(size, &format!("e{size}")),
    };
    text.replace('-', "−")
}

/// Seconds since 1970, to the precision that suits a range of `span` seconds.
pub(super) fn time(seconds: f64, span: f64) -> String {
    let pattern = match span / 86_400.0 {
        ..0.5 => "%H:%M:%S",
        ..4.0 => "%m-%d %H:%M",
        _ => "%Y-%m-%d",
    };
    let moment = chrono::DateTime::from_timestamp(seconds as i64, 0);
    moment.map_or_else(|| number(seconds), |moment| moment.format(pattern).to_string())
}

pub(super) fn percent(share: f64) -> String {
    match 100.0 * share {
        0.0 => "0".to_owned(),
        ..0.05 => "&lt;0.1%".to_owned(),
        percent => format!("{percent:.1}%"),
    }
}

/// A whole number with its thousands set apart.
pub(super) fn grouped(count: u64) -> String {
    if count < 1000 { count.to_string() } else { format!("{},{:03}", grouped(count / 1000), count % 1000) }
}

/// Such as "1 grid" or "1,024 grids".
pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count as u64), if count == 1 { "" } else { "s" })
}

pub(super) fn section(title: &str, lead: &str, body: &str) -> String {
    format!("<section><h2>{title}</h2><p>{lead}</p>{body}</section>")
}

pub(super) fn figure(title: &str, aside: &str, chart: &str) -> String {
    format!("<figure><figcaption><b>{title}</b><span>{aside}</span></figcaption>{chart}</figure>")
}

pub(super) fn figures(figures: impl IntoIterator<Item = String>) -> String {
    format!("<div class='figures'>{}</div>", figures.into_iter().collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_the_digits_that_matter() {
        let three_digits = [0.0, -0.012345, 1234.5, 44_327.0, 2.5e6, 3e19, 1.5e-19].map(number);
        assert_eq!(three_digits, ["0", "−0.0123", "1234", "44.3k", "2.5M", "3e19", "1.5e−19"]);
        assert_eq!(number_to(1e12 + 5.0, 5.0), "1000000000005");
    }
}
