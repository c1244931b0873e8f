//! The middle of a Base64 text, between the JDK's own care for lines and padding.

use std::sync::LazyLock;

use base64::engine::Simd;
use base64::engine::general_purpose::NO_PAD;
use base64::{DecodeError, DecodeSliceError, Engine};

use super::Builtins;
use crate::thread::{Ref, Result, Thread, elements};

/// The groups of three bytes, or four characters, that are converted between two polls.
const GROUPS: usize = 512;

fn engine(is_url: bool) -> &'static Simd {
    static ENGINES: LazyLock<[Simd; 2]> = LazyLock::new(|| [Simd::standard(NO_PAD), Simd::url_safe(NO_PAD)]);
    &ENGINES[usize::from(is_url)]
}

/// Converts whole groups of `size` bytes, a piece at a time, until `convert` has left some of one. That gives the
/// number of bytes that it has read, and of those that it has written. Returns how many have been written in all.
fn transcode(
    t: &mut Thread,
    (from, mut start, end): (Ref, i32, i32),
    (to, place): (Ref, i32),
    size: usize,
    convert: impl Fn(&[u8], &mut [u8]) -> (usize, usize),
) -> Result<i32> {
    let (mut buffer, mut total) = ([0; 4 * GROUPS], 0);
    loop {
        let count = (end.saturating_sub(start).max(0) as usize / size).min(GROUPS) * size;
        let piece =
            elements::view(t, t.get(&from), start, count as i32).map(|piece| convert(piece, &mut buffer));
        let (read, written) = t.in_bounds(piece)?;
        let copy = |bytes: &mut [u8]| bytes.copy_from_slice(&buffer[..written]);
        let done = elements::change(t, t.get(&to), place + total, written as i32, copy);
        t.in_bounds(done)?;
        (start, total) = (start + read as i32, total + written as i32);
        if read < GROUPS * size {
            return Ok(total);
        }
        t.poll();
    }
}

/// Decodes the groups before the first character that is not of the alphabet.
fn decode_prefix(engine: &Simd, text: &[u8], bytes: &mut [u8]) -> (usize, usize) {
    match engine.decode_slice(text, bytes) {
        Ok(written) => (text.len(), written),
        Err(DecodeSliceError::DecodeError(DecodeError::InvalidByte(at, _))) => {
            decode_prefix(engine, &text[..at / 4 * 4], bytes)
        }
        // The last group has padding.
        Err(_) => decode_prefix(engine, &text[..text.len() - 4], bytes),
    }
}

pub(super) fn register(table: &mut Builtins) {
    table.class("java/util/Base64$Encoder").add(
        "encodeBlock",
        |t: &mut Thread, _: Ref, from: Ref, start: i32, end: i32, to: Ref, place: i32, is_url: bool| {
            let encode = |bytes: &[u8], text: &mut [u8]| {
                (bytes.len(), engine(is_url).encode_slice(bytes, text).expect("the buffer holds a piece"))
            };
            transcode(t, (from, start, end), (to, place), 3, encode).map(drop)
        },
    );
    table.class("java/util/Base64$Decoder").add(
        "decodeBlock",
        |t: &mut Thread, _: Ref, from: Ref, start: i32, end: i32, to: Ref, place: i32, is_url: bool| {
            transcode(t, (from, start, end), (to, place), 4, |text, bytes| {
                decode_prefix(engine(is_url), text, bytes)
            })
        },
    );
}
