//! Annotations (JVMS 4.7.16), which the class library decodes and the JVM only searches.

use crate::Pool;
use crate::input::{Input, Truncated};

/// The undecoded annotations of a class, field, method or record component.
#[derive(Debug, Clone, Copy, Default)]
pub struct Annotations<'a> {
    /// The body of `RuntimeVisibleAnnotations`.
    pub declaration: Option<&'a [u8]>,
    /// The body of `RuntimeVisibleTypeAnnotations`.
    pub types: Option<&'a [u8]>,
}

impl Annotations<'_> {
    /// Whether the declaration has the annotation with this descriptor, such as `Ljava/lang/Deprecated;`.
    ///
    /// Damaged annotations are no format error, so the search just ends at the damage.
    pub fn contains(&self, pool: &Pool<'_>, descriptor: &str) -> bool {
        let search = |mut input: Input<'_>| {
            for _ in 0..input.u16()? {
                if pool.utf8(input.u16()?).is_some_and(|found| found == descriptor) {
                    return Ok(true);
                }
                skip_elements(&mut input)?;
            }
            Ok::<_, Truncated>(false)
        };
        self.declaration.is_some_and(|bytes| search(Input(bytes)).unwrap_or(false))
    }
}

/// Skips an annotation's element-value pairs. It does not recurse, as values nest to any depth.
fn skip_elements(input: &mut Input<'_>) -> Result<(), Truncated> {
    let mut enclosing = Vec::new();
    let (mut left, mut named) = (input.u16()?, true);
    loop {
        while left == 0 {
            let Some(outer) = enclosing.pop() else { return Ok(()) };
            (left, named) = outer;
        }
        left -= 1;
        if named {
            input.u16()?;
        }
        let (tag, first) = (input.u8()?, input.u16()?);
        match tag {
            b'e' => _ = input.u16()?,
            b'@' | b'[' => {
                enclosing.push((left, named));
                (left, named) = if tag == b'@' { (input.u16()?, true) } else { (first, false) };
            }
            _ => {}
        }
    }
}
