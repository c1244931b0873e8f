//! Numbers, sizes and durations as HotSpot prints them. It never groups digits, so a comma is a decimal comma.

use crate::profile::Occupancy;

pub(super) const MILLISECOND_NS: u64 = 1_000_000;
pub(super) const SECOND_NS: u64 = 1_000_000_000;

/// The leading digits of `text` as a number, and the rest.
pub(super) fn integer(text: &str) -> Option<(u64, &str)> {
    let (mut value, mut digits) = (0u64, 0);
    for digit in text.bytes().take_while(u8::is_ascii_digit) {
        value = value.wrapping_mul(10).wrapping_add(u64::from(digit - b'0'));
        digits += 1;
    }
    (1..=19).contains(&digits).then(|| (value, &text[digits..]))
}

/// A leading decimal number times `scale`, a power of ten, and the rest.
#[inline(always)]
pub(super) fn scaled(text: &str, mut scale: u64) -> Option<(u64, &str)> {
    let (whole, rest) = integer(text)?;
    let mut value = whole.checked_mul(scale).filter(|&value| value < 1 << 62)?;
    let [b'.' | b',', fraction @ ..] = rest.as_bytes() else { return Some((value, rest)) };
    let mut digits = 0;
    for digit in fraction.iter().take_while(|byte| byte.is_ascii_digit()) {
        scale /= 10;
        value += u64::from(digit - b'0') * scale;
        digits += 1;
    }
    Some((value, &rest[1 + digits..]))
}

/// A leading number of seconds, in nanoseconds.
pub(super) fn seconds(text: &str) -> Option<u64> {
    Some(scaled(text, SECOND_NS)?.0)
}

/// A leading `17M` or `1.5G` in bytes, and the rest.
pub(super) fn size(text: &str) -> Option<(u64, &str)> {
    let (tenths, rest) = scaled(text, 10)?;
    let shift = match rest.as_bytes().first()? {
        b'B' => 0,
        b'K' => 10,
        b'M' => 20,
        b'G' => 30,
        b'T' => 40,
        _ => return None,
    };
    Some((tenths.checked_mul(1 << shift)? / 10, &rest[1..]))
}

/// A leading `17M->4M(61M)`, `17K(20K)->4K(20K)`, or ZGC's `12M(25%)->6M(12%)`.
pub(super) fn occupancy(word: &str) -> Option<Occupancy> {
    let (before, rest) = size(word)?;
    let arrow = rest.bytes().position(|byte| byte == b'>')?;
    let (after, rest) = size(&rest[arrow + 1..])?;
    let capacity = rest.strip_prefix('(').and_then(size).map(|(bytes, _)| bytes);
    Some(Occupancy { before, after, capacity })
}

/// Splits off the last word.
pub(super) fn last_word(text: &str) -> Option<(&str, &str)> {
    let space = text.bytes().rposition(|byte| byte == b' ' || byte == b'\t')?;
    Some((text[..space].trim_ascii_end(), &text[space + 1..]))
}

/// Splits off a final `7.265ms`.
pub(super) fn split_duration(text: &str) -> Option<(&str, u64)> {
    let (rest, number) = last_word(text.strip_suffix("ms")?.trim_ascii_end())?;
    scaled(number, MILLISECOND_NS).filter(|(_, unit)| unit.is_empty()).map(|(ns, _)| (rest, ns))
}

/// What follows the first `marker`.
pub(super) fn after<'a>(text: &'a str, marker: &str) -> Option<&'a str> {
    text.split_once(marker).map(|(_, rest)| rest)
}
