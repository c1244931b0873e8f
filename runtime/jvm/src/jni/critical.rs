//! Critical arrays: C gets the array itself, pinned, or else a copy.
//!
//! The runtime refuses a pin while another thread waits to collect. Making a copy then keeps this thread from
//! waiting for that collection, and that collection from waiting for this thread.

use super::arrays::memory_of;
use super::exceptions::misuse;
use super::{Buffer, Env, Object};
use crate::thread::OUT_OF_MEMORY;
use crate::thread::native::{Critical, Hold};

/// Stores only the bytes that C has changed, since other threads may be writing the rest of the array.
fn write_back(array: &mut [u8], changed: &[u8], original: &[u8]) {
    const BLOCK: usize = 256;
    let blocks = array.chunks_mut(BLOCK).zip(changed.chunks(BLOCK)).zip(original.chunks(BLOCK));
    for ((array, changed), original) in blocks.filter(|((_, changed), original)| changed != original) {
        for ((byte, &new), &old) in array.iter_mut().zip(changed).zip(original) {
            if old != new {
                *byte = new;
            }
        }
    }
}

/// The two copies in `words`, of `bytes` bytes each.
fn copies(words: &mut [u64], bytes: usize) -> (&mut [u8], &mut [u8]) {
    let (changed, original) = words.split_at_mut(words.len() / 2);
    (&mut bytemuck::cast_slice_mut(changed)[..bytes], &mut bytemuck::cast_slice_mut(original)[..bytes])
}

pub extern "C" fn get(env: Env, array: Object, is_copy: Buffer<bool>) -> *mut u8 {
    env.run(|t| {
        let handle = array.non_null(t)?;
        let pinned = t.pin(&handle);
        let memory = memory_of(t, array, None)?;
        // A copy is written back whatever the mode of its release, so to C it is as good as the array.
        is_copy.set(false);
        let critical = match pinned {
            Some(pinned) => Critical { pointer: memory.cast(), hold: Hold::Pinned(pinned) },
            None => {
                let Ok(mut words) = bytemuck::try_zeroed_vec(2 * (memory.len() / size_of::<u64>() + 1))
                else {
                    return Err(t.throw(OUT_OF_MEMORY, "C heap space"));
                };
                let (changed, original) = copies(&mut words, memory.len());
                // SAFETY: the memory is the array's, and is copied before any safepoint.
                changed.copy_from_slice(unsafe { &*memory });
                original.copy_from_slice(changed);
                Critical { pointer: words.as_mut_ptr().cast(), hold: Hold::Copied(words) }
            }
        };
        let pointer = critical.pointer;
        t.jni.critical.push(critical);
        Ok(pointer)
    })
}

pub extern "C" fn release(env: Env, array: Object, pointer: *mut u8) {
    env.run(|t| {
        let Some(index) = t.jni.critical.iter().rposition(|critical| critical.pointer == pointer) else {
            misuse(t, "it released a critical array that it did not hold");
        };
        let memory = memory_of(t, array, None)?;
        match &mut t.jni.critical[index].hold {
            Hold::Pinned(_) if memory.cast() == pointer => {}
            Hold::Pinned(_) => misuse(
                t,
                "a critical array has moved, because other JNI functions were called while it was held",
            ),
            Hold::Copied(words) => {
                let (changed, original) = copies(words, memory.len());
                // SAFETY: the memory is the array's, and no safepoint comes before the last use.
                write_back(unsafe { &mut *memory }, changed, original);
            }
        }
        t.jni.critical.remove(index);
        Ok(())
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_c_changed_is_written_back() {
        let original = vec![1; 1000];
        let (mut array, mut changed) = (original.clone(), original.clone());
        (array[300], array[700]) = (5, 5);
        (changed[0], changed[301], changed[999]) = (2, 3, 4);
        write_back(&mut array, &changed, &original);
        let differences: Vec<_> = array.into_iter().enumerate().filter(|&(_, byte)| byte != 1).collect();
        assert_eq!(differences, [(0, 2), (300, 5), (301, 3), (700, 5), (999, 4)]);
    }
}
