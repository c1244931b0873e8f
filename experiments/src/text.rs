//! Text as people write and read it: sizes, numbers, near misses and files in any Unicode encoding.

use anyhow::{Result, bail};
use encoding_rs_io::DecodeReaderBytesBuilder;
use std::io::{Read, Write};

/// Bytes in a megabyte, which is binary here as it is in HotSpot's options and logs.
pub const MB: u64 = 1 << 20;

/// Reads `source` as UTF-8, or as whatever its byte-order mark announces.
pub fn decoded(source: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source)
}

/// Parses an unsigned number with a decimal point or a decimal comma.
pub fn parse_number(text: &str) -> Result<f64> {
    let text = text.trim();
    if let Some((whole, fraction)) = text.split_once(',')
        && fraction.len() == 3
        && whole != "0"
    {
        bail!("`{text}` could mean {whole}.{fraction} or {whole}{fraction}; write one of those");
    }
    match text.replace(',', ".").replace('_', "").parse::<f64>() {
        Ok(number) if number.is_finite() && number >= 0.0 => Ok(number),
        _ => bail!("`{text}` is not a number of zero or more"),
    }
}

/// Parses a size such as `512`, `64m`, `1.5G` or `256 MB` into bytes.
pub fn parse_size(text: &str) -> Result<u64> {
    let lower = text.trim().to_ascii_lowercase();
    let number = lower.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let shift = match &lower[number.len()..] {
        _ if number.is_empty() => bail!("`{text}` is not a size; write it like 64m or 2g"),
        "" | "b" => 0,
        "k" | "kb" | "kib" => 10,
        "m" | "mb" | "mib" => 20,
        "g" | "gb" | "gib" => 30,
        "t" | "tb" | "tib" => 40,
        unit => bail!("`{text}` has the unknown unit `{unit}`; sizes end in k, m, g or t"),
    };
    let bytes = parse_number(number)? * (1u64 << shift) as f64;
    if bytes > (1u64 << 47) as f64 {
        bail!("`{text}` is larger than the address space");
    }
    Ok(bytes.round() as u64)
}

/// Writes bytes with the largest suffix that keeps them whole, as `-Xmx` takes them.
pub fn size_option(bytes: u64) -> String {
    let whole = |(shift, _): &(u32, char)| bytes > 0 && bytes.trailing_zeros() >= *shift;
    match [(30, 'g'), (20, 'm'), (10, 'k')].into_iter().find(whole) {
        Some((shift, suffix)) => format!("{}{suffix}", bytes >> shift),
        None => bytes.to_string(),
    }
}

/// `-XX:NewRatio=3` as `NewRatio` and `3`, and `-XX:-UseTLAB` as `UseTLAB` and `off`.
pub fn split_option(option: &str) -> (String, String) {
    let (name, value) = if let Some(name) = option.strip_prefix("-XX:+") {
        (name, "on")
    } else if let Some(name) = option.strip_prefix("-XX:-") {
        (name, "off")
    } else if ["-Xms", "-Xmn", "-Xss"].iter().any(|size| option.starts_with(size)) {
        option[1..].split_at(3)
    } else {
        let bare = option.strip_prefix("-XX:").unwrap_or(option.trim_start_matches('-'));
        bare.split_once('=').unwrap_or((bare, "on"))
    };
    (name.to_owned(), value.to_owned())
}

/// Nanoseconds as milliseconds.
pub fn ms(ns: u64) -> f64 {
    ns as f64 / 1e6
}

/// Bytes as megabytes.
pub fn mb(bytes: u64) -> f64 {
    bytes as f64 / MB as f64
}

/// How many decimals show three significant digits of `value`.
pub fn decimals(value: f64) -> usize {
    if value == 0.0 { 0 } else { (2.0 - value.abs().log10().floor()).clamp(0.0, 6.0) as usize }
}

/// A number to three significant digits, or whole if it has more.
pub fn rounded(value: f64) -> String {
    format!("{value:.*}", decimals(value))
}

/// A number to at most six decimals, without trailing zeros.
pub fn plain(value: f64) -> String {
    format!("{value:.6}").trim_end_matches('0').trim_end_matches('.').to_owned()
}

/// "1 run" or "2 runs".
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The error for a name that is not among `known`: it suggests the nearest and lists them all.
pub fn unknown<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> anyhow::Error {
    let known: Vec<&str> = known.into_iter().collect();
    let hint = gclab_core::options::nearest(name, known.iter().copied())
        .map(|near| format!(" did you mean `{near}`?"));
    anyhow::anyhow!("unknown {what} `{name}`;{} (known: {})", hint.unwrap_or_default(), known.join(", "))
}

/// Words as one line that a POSIX shell splits into the same words.
pub fn shell_line(words: &[String]) -> String {
    let quoter = shlex::Quoter::new().allow_nul(true);
    quoter.join(words.iter().map(String::as_str)).expect("only NUL bytes are refused, and they are allowed")
}

/// Replaces control characters, which neither XML nor a terminal shows as text.
pub fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n' && c != '\t', "\u{fffd}")
}

/// Prints a line to standard error. A stream that is closed or full loses the line, and nothing else.
pub fn tell(line: impl std::fmt::Display) {
    let _ = writeln!(std::io::stderr(), "{}", printable(&line.to_string()));
}

/// Any name as a short, safe part of a file name.
pub fn slug(name: &str) -> String {
    let words =
        name.split(|c: char| !c.is_ascii_alphanumeric() && c != '.').map(|word| word.trim_matches('.'));
    let mut slug = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-").to_ascii_lowercase();
    slug.truncate(100);
    if slug.is_empty() { "unnamed".to_owned() } else { slug }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_read_as_people_write_them() {
        for text in ["1536k", "1.5m", "1,5M", " 1.5 MB", "1.5MiB", "1572864"] {
            assert_eq!(parse_size(text).unwrap(), 3 * MB / 2, "{text}");
        }
        for text in ["", "m", "-1m", "1q", "nan", "1e99g", "1,500m"] {
            assert!(parse_size(text).is_err(), "{text}");
        }
        assert_eq!([size_option(3 * MB / 2), size_option(2048 * MB), size_option(7)], ["1536k", "2g", "7"]);
    }

    #[test]
    fn a_near_miss_is_suggested() {
        let message = unknown("collector", "Paralel", ["serial", "parallel"]).to_string();
        assert!(message.contains("did you mean `parallel`?"), "{message}");
    }

    #[test]
    fn slugs_stay_inside_their_folder() {
        assert_eq!(slug("../a b/1.5x"), "a-b-1.5x");
        assert_eq!(slug(".."), "unnamed");
    }
}
