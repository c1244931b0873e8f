//! Where code goes on after a [raw](crate::Place::Raw) access has faulted.
//!
//! Cranelift cannot be told that a load or store may branch. So each raw access is lowered with a real branch:
//!
//! ```text
//! mov  eax, [rdi]            ; the access
//! mov  ecx, [thread + flag]  ; the check
//! test ecx, ecx
//! jne  deoptimise
//! ```
//!
//! That is right as it stands, if the signal's handler sets the flag and lands on the instruction after the access.
//! But the check can slow a tight loop by nearly half. Where nothing lies between the two, the registers at the
//! fault are those that the branch's target expects. The handler then lands there, and the check becomes a no-op.

use iced_x86::{Decoder, DecoderOptions, Mnemonic};

/// The no-op of eight bytes. Prefixes make it longer.
const NO_OP: [u8; 8] = [0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0];
const NO_OP_PREFIX: u8 = 0x66;
/// A segment prefix, which means nothing in 64-bit code.
const IDLE_PREFIX: u8 = 0x3e;
const MAX_INSTRUCTION_BYTES: usize = 15;

/// Machine code that has yet to be installed.
pub(crate) struct Assembled {
    pub(super) bytes: Vec<u8>,
    /// The offset of each raw access, and of where to go on if it faults.
    pub(super) landings: Vec<(usize, usize)>,
}

impl Assembled {
    /// Takes code, and the offsets of its raw accesses and of its loads of the flag.
    pub(crate) fn new(mut bytes: Vec<u8>, accesses: &[usize], checks: &[usize]) -> Self {
        let mut landings = Vec::new();
        for &access in accesses {
            let mut decoder = Decoder::with_ip(64, &bytes[access..], access as u64, DecoderOptions::NONE);
            let next = decoder.decode().next_ip() as usize;
            let [load, test, branch] = [(); 3].map(|()| decoder.decode());
            // The access and the no-op must each fit in one instruction.
            let is_bare_check = checks.contains(&next)
                && branch.next_ip() as usize - access <= 2 * MAX_INSTRUCTION_BYTES
                && [load, test, branch].map(|one| one.mnemonic())
                    == [Mnemonic::Mov, Mnemonic::Test, Mnemonic::Jne];
            if is_bare_check {
                erase_check(&mut bytes[access..branch.next_ip() as usize], next - access);
                landings.push((access, branch.near_branch_target() as usize));
            } else {
                landings.push((access, next));
            }
        }
        Self { bytes, landings }
    }
}

/// Turns the check that follows an access of `access_bytes` into a single no-op. A check takes 10 to 17 bytes,
/// and what the longest no-op cannot cover becomes prefixes of the access.
fn erase_check(code: &mut [u8], access_bytes: usize) {
    let excess = (code.len() - access_bytes).saturating_sub(MAX_INSTRUCTION_BYTES);
    code.copy_within(..access_bytes, excess);
    code[..excess].fill(IDLE_PREFIX);
    let no_op = &mut code[excess + access_bytes..];
    let prefixes = no_op.len() - NO_OP.len();
    no_op[..prefixes].fill(NO_OP_PREFIX);
    no_op[prefixes..].copy_from_slice(&NO_OP);
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `mov rax, [rdi]`.
    const ACCESS: &[u8] = &[0x48, 0x8b, 0x07];
    /// `mov ecx, [r15 + 256]`, `test rcx, rcx`, and `jne` over the next 32 bytes.
    const CHECK: &[u8] = &[0x41, 0x8b, 0x8f, 0, 1, 0, 0, 0x48, 0x85, 0xc9, 0x0f, 0x85, 32, 0, 0, 0];
    /// `mov [rsp], rbx`.
    const SPILL: &[u8] = &[0x48, 0x89, 0x1c, 0x24];

    #[test]
    fn a_check_right_after_its_access_is_erased() {
        let code = Assembled::new([ACCESS, CHECK].concat(), &[0], &[3]);
        assert_eq!(code.landings, [(0, 3 + 16 + 32)]);
        let instructions = Decoder::new(64, &code.bytes, DecoderOptions::NONE).into_iter();
        assert_eq!(
            instructions.map(|one| one.mnemonic()).collect::<Vec<_>>(),
            [Mnemonic::Mov, Mnemonic::Nop]
        );
    }

    #[test]
    fn a_check_stays_if_other_work_comes_first() {
        let bytes = [ACCESS, SPILL, CHECK].concat();
        let code = Assembled::new(bytes.clone(), &[0], &[7]);
        assert_eq!((code.bytes, code.landings), (bytes, vec![(0, 3)]));
    }
}
