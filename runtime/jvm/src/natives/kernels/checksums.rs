//! Checksums and digests.

use bytemuck::Pod;

use super::Builtins;
use crate::thread::{Known, Ref, Result, Thread, elements};

const SHA1: &str = "sun/security/provider/SHA";
const SHA256: &str = "sun/security/provider/SHA2";
const SHA512: &str = "sun/security/provider/SHA5";
const SHA3: &str = "sun/security/provider/SHA3";
static SHA1_STATE: Known<Option<Ref>> = Known::new(SHA1, "state");
static SHA256_STATE: Known<Option<Ref>> = Known::new(SHA256, "state");
static SHA512_STATE: Known<Option<Ref>> = Known::new(SHA512, "state");
static SHA3_STATE: Known<Option<Ref>> = Known::new(SHA3, "state");

fn crc32(t: &mut Thread, crc: i32, bytes: Ref, start: i32, count: i32) -> Result<i32> {
    let mut hasher = crc32fast::Hasher::new_with_initial(crc as u32);
    t.visit_bytes(bytes, start, count, |piece| hasher.update(piece))?;
    Ok(hasher.finalize() as i32)
}

/// The JDK keeps this checksum inverted.
fn crc32c(t: &mut Thread, inverted: i32, bytes: Ref, start: i32, end: i32) -> Result<i32> {
    let mut crc = !inverted as u32;
    t.visit_bytes(bytes, start, end.wrapping_sub(start), |piece| crc = crc32c::crc32c_append(crc, piece))?;
    Ok(!crc as i32)
}

fn adler32(t: &mut Thread, sums: i32, bytes: Ref, start: i32, count: i32) -> Result<i32> {
    let mut hasher = simd_adler32::Adler32::from_checksum(sums as u32);
    t.visit_bytes(bytes, start, count, |piece| hasher.write(piece))?;
    Ok(hasher.finish() as i32)
}

/// The method that adds one block to the state of a digest.
fn compressing<Word: Pod, const WORDS: usize, const BYTES: usize>(
    state: &'static Known<Option<Ref>>,
    compress: impl Fn(&mut [Word; WORDS], &[[u8; BYTES]]),
) -> impl Fn(&mut Thread, Ref, Ref, i32) -> Result<()> {
    move |t, this, bytes, start| {
        let block = elements::view::<u8>(t, t.get(&bytes), start, BYTES as i32);
        let done = block.zip(t.field(this, state)).and_then(|(block, state)| {
            elements::change(t, t.get(&state), 0, WORDS as i32, |words| {
                compress(words.try_into().expect("that many were asked for"), block.as_chunks().0);
            })
        });
        t.in_bounds(done)
    }
}

/// SHA-3's permutation. Java 25 keeps the state in `long`s, and earlier releases in bytes.
fn keccak(t: &mut Thread, this: Ref) -> Result<()> {
    const LANES: usize = 25;
    let permute = |state: &mut [u8]| {
        let mut lanes: [u64; LANES] = bytemuck::pod_read_unaligned(state);
        keccak::Keccak::new().with_f1600(|permute| permute(&mut lanes));
        state.copy_from_slice(bytemuck::bytes_of(&lanes));
    };
    let done = t.field(this, &SHA3_STATE).and_then(|state| match t.length_of(state) {
        LANES => elements::change::<u64, _>(t, t.get(&state), 0, LANES as i32, |lanes| {
            permute(bytemuck::cast_slice_mut(lanes))
        }),
        _ => elements::change(t, t.get(&state), 0, size_of::<[u64; LANES]>() as i32, permute),
    });
    t.in_bounds(done)
}

pub(super) fn register(table: &mut Builtins) {
    table.class("java/util/zip/CRC32").add("updateBytes0", crc32);
    table.class("java/util/zip/CRC32C").add("updateBytes", crc32c);
    table.class("java/util/zip/Adler32").add("updateBytes", adler32);
    table.class(SHA1).add("implCompress0", compressing(&SHA1_STATE, sha1::block_api::compress));
    table.class(SHA256).add("implCompress0", compressing(&SHA256_STATE, sha2::block_api::compress256));
    table.class(SHA512).add("implCompress0", compressing(&SHA512_STATE, sha2::block_api::compress512));
    table.class(SHA3).add("keccak()", keccak);
}
