//! AES in its usual modes, and the hash of its Galois/counter mode.

use std::cell::RefCell;
use std::rc::Rc;

use aes::cipher::consts::U16;
use aes::cipher::{
    BlockCipherDecrypt, BlockCipherEncrypt, BlockModeDecrypt, BlockModeEncrypt, InnerIvInit, IvState,
    KeyInit, StreamCipherCore,
};
use aes::{Aes128, Aes192, Aes256, Block};
use ctr::CtrCore;
use ctr::flavors::Ctr128BE;
use ghash::GHash;
use ghash::universal_hash::UniversalHash;

use super::Builtins;
use crate::thread::{Known, Ref, Result, Thread, elements};

const AES: &str = "com/sun/crypto/provider/AESCrypt";
const COUNTER_MODE: &str = "com/sun/crypto/provider/CounterMode";
const CHAINING: &str = "com/sun/crypto/provider/CipherBlockChaining";
static KEY: Known<Option<Ref>> = Known::new(AES, "lastKey");
static CIPHER: Known<Option<Ref>> = Known::new("com/sun/crypto/provider/FeedbackCipher", "embeddedCipher");
static LAST_BLOCK: Known<Option<Ref>> = Known::new(CHAINING, "r");
static COUNTER: Known<Option<Ref>> = Known::new(COUNTER_MODE, "counter");
/// How many bytes of the key stream's latest block have been used.
static USED: Known<i32> = Known::new(COUNTER_MODE, "used");
const BLOCK: i32 = 16;

/// A mode of operation, and its direction.
#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Encrypt,
    Decrypt,
    EncryptChained,
    DecryptChained,
    Count,
}

impl Mode {
    /// The field with the block that one call hands on to the next.
    fn carried(self) -> Option<&'static Known<Option<Ref>>> {
        match self {
            Self::Encrypt | Self::Decrypt => None,
            Self::EncryptChained | Self::DecryptChained => Some(&LAST_BLOCK),
            Self::Count => Some(&COUNTER),
        }
    }
}

/// AES with an expanded key of any size.
trait Aes {
    fn apply(&self, mode: Mode, carried: &mut Block, blocks: &mut [Block]);
}

impl<C: BlockCipherEncrypt<BlockSize = U16> + BlockCipherDecrypt> Aes for C {
    fn apply(&self, mode: Mode, carried: &mut Block, blocks: &mut [Block]) {
        match mode {
            Mode::Encrypt => self.encrypt_blocks(blocks),
            Mode::Decrypt => self.decrypt_blocks(blocks),
            Mode::EncryptChained => {
                let mut chain = cbc::Encryptor::inner_iv_init(self, carried);
                chain.encrypt_blocks(blocks);
                *carried = chain.iv_state();
            }
            Mode::DecryptChained => {
                let mut chain = cbc::Decryptor::inner_iv_init(self, carried);
                chain.decrypt_blocks(blocks);
                *carried = chain.iv_state();
            }
            Mode::Count => {
                let mut stream = CtrCore::<_, Ctr128BE>::inner_iv_init(self, carried);
                stream.apply_keystream_blocks(blocks);
                *carried = stream.iv_state();
            }
        }
    }
}

type Cipher = Rc<dyn Aes>;

fn expand<C: KeyInit + Aes + 'static>(key: &[u8]) -> Option<Cipher> {
    Some(Rc::new(C::new_from_slice(key).ok()?))
}

/// Compares keys in a time that tells nothing of where they differ.
fn is_same_key(a: &[u8], b: &[u8]) -> bool {
    a.len() == b.len() && a.iter().zip(b).fold(0, |difference, (a, b)| difference | a ^ b) == 0
}

/// The cipher that an `AESCrypt` stands for, if it has been given a key.
fn keyed(t: &mut Thread, cipher: Ref) -> Option<Cipher> {
    thread_local! {
        /// The key that this thread last used, expanded.
        static LATEST: RefCell<Option<(Vec<u8>, Cipher)>> = const { RefCell::new(None) };
    }
    let key = t.field(cipher, &KEY)?;
    let key = elements::view(t, t.get(&key), 0, t.length_of(key) as i32)?;
    LATEST.with_borrow_mut(|latest| {
        if !latest.as_ref().is_some_and(|(known, _)| is_same_key(known, key)) {
            let cipher =
                expand::<Aes128>(key).or_else(|| expand::<Aes192>(key)).or_else(|| expand::<Aes256>(key));
            *latest = Some((key.to_vec(), cipher?));
        }
        latest.as_ref().map(|(_, cipher)| cipher.clone())
    })
}

fn read_block(t: &Thread, bytes: Ref, start: i32) -> Option<Block> {
    Block::try_from(elements::view::<u8>(t, t.get(&bytes), start, BLOCK)?).ok()
}

fn write_block(t: &mut Thread, bytes: Ref, start: i32, block: &Block) -> Result<()> {
    let done = elements::change(t, t.get(&bytes), start, BLOCK, |bytes| bytes.copy_from_slice(block));
    t.in_bounds(done)
}

/// A method of `AESCrypt` for one block.
fn crypt_block(mode: Mode) -> impl Fn(&mut Thread, Ref, Ref, i32, Ref, i32) -> Result<()> {
    move |t, this, from, start, to, place| {
        let found = keyed(t, this).zip(read_block(t, from, start));
        let (cipher, mut block) = t.in_bounds(found)?;
        cipher.apply(mode, &mut Block::default(), std::slice::from_mut(&mut block));
        write_block(t, to, place, &block)
    }
}

/// The method of a mode for a range of bytes. It does whole blocks of AES, and leaves other ciphers and parts of blocks to the
/// JDK's method `rest`.
fn crypt_range(
    mode: Mode,
    rest: &'static str,
) -> impl Fn(&mut Thread, Ref, Ref, i32, i32, Ref, i32) -> Result<i32> {
    move |t, this, from, start, length, to, place| {
        if length <= 0 {
            return Ok(length);
        }
        t.check_range(from, start, length)?;
        t.check_range(to, place, length)?;
        let leave = |t: &mut Thread, first: i32, end: i32| {
            let range = [
                from.into(),
                (start + first).into(),
                (end - first).into(),
                to.into(),
                (place + first).into(),
            ];
            if first == end { Ok(()) } else { t.call_virtual(this, rest, "([BII[BI)I", &range).map(drop) }
        };
        let cipher = t.field(this, &CIPHER).filter(|&cipher| t.class_of(cipher).is_boot(AES));
        let Some(cipher) = cipher.and_then(|cipher| keyed(t, cipher)) else {
            return leave(t, 0, length).map(|()| length);
        };
        let first = if mode == Mode::Count { (BLOCK - t.field(this, &USED)).clamp(0, length) } else { 0 };
        leave(t, 0, first)?;

        let (blocks, holder) =
            ((length - first) / BLOCK, mode.carried().and_then(|field| t.field(this, field)));
        let mut carried = holder.and_then(|holder| read_block(t, holder, 0)).unwrap_or_default();
        t.in_pieces(blocks as usize, BLOCK as usize, false, |m, piece| {
            let (offset, bytes) = (first + piece.start as i32 * BLOCK, piece.len() as i32 * BLOCK);
            let apply =
                |bytes: &mut [u8]| cipher.apply(mode, &mut carried, Block::slice_as_chunks_mut(bytes).0);
            elements::copy::<u8>(m, [(m.get(&from), start + offset), (m.get(&to), place + offset)], bytes)
                .and_then(|()| elements::change(m, m.get(&to), place + offset, bytes, apply))
                .expect("both ranges were checked");
        });
        holder.map_or(Ok(()), |holder| write_block(t, holder, 0, &carried))?;
        leave(t, first + blocks * BLOCK, length).map(|()| length)
    }
}

/// The number that the JDK keeps in an array of two `long`s, high half first.
fn read_wide(t: &mut Thread, halves: Ref) -> Result<u128> {
    let wide =
        elements::view::<u64>(t, t.get(&halves), 0, 2).map(|it| u128::from(it[0]) << 64 | u128::from(it[1]));
    t.in_bounds(wide)
}

fn hash_blocks(t: &mut Thread, bytes: Ref, start: i32, blocks: i32, state: Ref, key: Ref) -> Result<()> {
    let (mut sum, key) = (read_wide(t, state)?, read_wide(t, key)?.to_be_bytes());
    t.visit_bytes(bytes, start, blocks.saturating_mul(BLOCK), |piece| {
        let Some((first, rest)) = piece.split_first_chunk() else { return };
        // The hash starts from zero, and adds each block to its state.
        let mut hash = GHash::new(&key.into());
        hash.update_padded(&(u128::from_be_bytes(*first) ^ sum).to_be_bytes());
        hash.update_padded(rest);
        sum = u128::from_be_bytes(hash.finalize().into());
    })?;
    let done =
        elements::change(t, t.get(&state), 0, 2, |it| it.copy_from_slice(&[(sum >> 64) as u64, sum as u64]));
    t.in_bounds(done)
}

pub(super) fn register(table: &mut Builtins) {
    table
        .class(AES)
        .add("implEncryptBlock", crypt_block(Mode::Encrypt))
        .add("implDecryptBlock", crypt_block(Mode::Decrypt));
    table.class(COUNTER_MODE).add("crypt", crypt_range(Mode::Count, "implCrypt"));
    table
        .class(CHAINING)
        .add("encrypt", crypt_range(Mode::EncryptChained, "implEncrypt"))
        .add("decrypt", crypt_range(Mode::DecryptChained, "implDecrypt"));
    table
        .class("com/sun/crypto/provider/ElectronicCodeBook")
        .add("encrypt", crypt_range(Mode::Encrypt, "implECBEncrypt"))
        .add("decrypt", crypt_range(Mode::Decrypt, "implECBDecrypt"));
    table.class("com/sun/crypto/provider/GHASH").add("processBlocks([BII[J[J)", hash_blocks);
}
