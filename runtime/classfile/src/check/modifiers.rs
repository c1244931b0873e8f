//! Which flags may go together (JVMS 4.1, 4.5 and 4.6).

use crate::error::{Result, require};
use crate::{ClassFile, Flags, Method, Name, Version};

/// `flags` from the given version on, and none before it.
fn since(first: u16, version: Version, flags: Flags) -> Flags {
    if version.major >= first { flags } else { Flags::default() }
}

fn has_none(flags: Flags, of: Flags) -> bool {
    (flags & of).bits() == 0
}

fn has_one_visibility(flags: Flags) -> bool {
    (flags & (Flags::PUBLIC | Flags::PRIVATE | Flags::PROTECTED)).bits().count_ones() <= 1
}

pub(super) fn of_class(flags: Flags, version: Version) -> Result<()> {
    let legal = if flags.is_interface() {
        flags.is_abstract() && has_none(flags, since(Version::JAVA_5, version, Flags::SUPER | Flags::ENUM))
    } else {
        has_none(flags, since(Version::JAVA_5, version, Flags::ANNOTATION))
    };
    require!(legal && !(flags.is_abstract() && flags.is_final()), "Illegal class modifiers {flags:?}");
    Ok(())
}

pub(super) fn of_field(flags: Flags, class: &ClassFile<'_>) -> Result<()> {
    let suits_class = !class.flags.is_interface()
        || (flags.is_public() && flags.is_static() && flags.is_final())
            && has_none(flags, Flags::TRANSIENT | since(Version::JAVA_5, class.version, Flags::ENUM));
    let legal = suits_class && has_one_visibility(flags) && !(flags.is_final() && flags.is_volatile());
    require!(legal, "Illegal field modifiers {flags:?}");
    Ok(())
}

pub(super) fn of_method(method: &Method<'_>, class: &ClassFile<'_>) -> Result<()> {
    let (flags, version) = (method.flags, class.version);
    let since_5 = |flags| since(Version::JAVA_5, version, flags);
    // Java 17 made all floating point strict, and the flag meaningless.
    let strict = if version.major < Version::JAVA_17 { Flags::STRICT } else { Flags::default() };
    let not_virtual = Flags::STATIC | Flags::FINAL | Flags::NATIVE;
    let needs_body = not_virtual | since_5(Flags::SYNCHRONIZED | strict);

    let legal = if method.name == Name::CLINIT {
        true
    } else if !class.flags.is_interface() {
        let forbidden = if method.name == Name::INIT {
            not_virtual | Flags::SYNCHRONIZED | Flags::ABSTRACT | since_5(Flags::BRIDGE)
        } else if flags.is_abstract() {
            needs_body | Flags::PRIVATE
        } else {
            Flags::default()
        };
        has_one_visibility(flags) && has_none(flags, forbidden)
    } else if version.major >= Version::JAVA_8 {
        flags.is_public() != flags.is_private()
            && has_none(flags, Flags::PROTECTED | Flags::FINAL | Flags::NATIVE | Flags::SYNCHRONIZED)
            && (!flags.is_abstract() || has_none(flags, needs_body | Flags::PRIVATE))
    } else {
        (flags.is_public() && flags.is_abstract())
            && has_none(flags, needs_body | since_5(Flags::PRIVATE | Flags::PROTECTED))
    };
    require!(legal, "Illegal method modifiers {flags:?}");
    Ok(())
}
