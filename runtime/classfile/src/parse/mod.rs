//! Splits a class file into its parts, making the checks that cost nothing on the way.

mod attributes;
mod members;

use self::attributes::{Attribute, Place, Shared};
use crate::error::{Result, require};
use crate::input::Input;
use crate::{
    BootstrapMethod, ClassFile, EnclosingMethod, Flags, FormatError, Name, Pool, Table, Trust, Version, check,
};

const MAGIC: [u8; 4] = [0xca, 0xfe, 0xba, 0xbe];
const PREVIEW_MINOR: u16 = u16::MAX;

/// What reading anything after the constant pool depends on.
struct Parser<'a> {
    version: Version,
    pool: Pool<'a>,
}

pub(crate) fn class(bytes: &[u8], trust: Trust, accepted: crate::Accepted) -> Result<ClassFile<'_>> {
    let input = &mut Input(bytes);
    let version = header(input, accepted)?;
    let parser = Parser { version, pool: Pool::read(input, version)? };
    if trust == Trust::Untrusted && !parser.pool.describes_module {
        check::pool(&parser.pool, version)?;
    }
    let (flags, this_index, super_index) = (input.u16()?, input.u16()?, input.u16()?);
    let interfaces = input.table::<u16>()?;
    let flags = class_flags(flags, Flags::OF_CLASS, version);
    if flags.is_module() {
        return Err(FormatError::Module);
    }
    require!(!parser.pool.describes_module, "A Module or Package constant outside a module descriptor");

    let mut class = ClassFile {
        version,
        pool: Pool::default(),
        flags,
        this_index,
        name: parser.pool.require_class(this_index)?,
        super_name: (super_index != 0).then(|| parser.pool.require_class(super_index)).transpose()?,
        interfaces: interfaces.iter().map(|index| parser.pool.require_class(index)).collect::<Result<_>>()?,
        fields: list(input, |input| parser.field(input))?,
        methods: list(input, |input| parser.method(input))?,
        source_file: None,
        signature: None,
        inner_classes: Table::default(),
        enclosing_method: None,
        bootstrap_methods: Vec::new(),
        nest_host: None,
        nest_members: Table::default(),
        record: None,
        permitted_subclasses: None,
        annotations: Default::default(),
    };
    parser.class_attributes(input, &mut class)?;
    require!(input.0.is_empty(), "Extra bytes at the end of class file");
    class.pool = parser.pool;
    Ok(class)
}

fn header(input: &mut Input<'_>, accepted: crate::Accepted) -> Result<Version> {
    let (magic, minor, major) = (input.array()?, input.u16()?, input.u16()?);
    require!(magic == MAGIC, "Incompatible magic value {}", u32::from_be_bytes(magic));
    let version = Version { major, minor };
    let newest = accepted.newest().major;
    let reason = match (major, minor) {
        (..Version::JAVA_1, _) => "is older than any Java release",
        _ if major > newest => &format!(
            "is for a more recent Java; this runtime recognizes class file versions up to {newest}.0"
        ),
        (..Version::JAVA_12, _) | (_, 0) => return Ok(version),
        (_, PREVIEW_MINOR) if major < newest => "needs the preview features of an older Java",
        (_, PREVIEW_MINOR) if accepted.preview => return Ok(version),
        (_, PREVIEW_MINOR) => "needs preview features. Try running with '--enable-preview'",
        _ => "has an invalid minor version",
    };
    Err(FormatError::UnsupportedVersion(format!("Class file version {version} {reason}")))
}

/// Keeps the `known` flags of a class, and supplies one that old compilers left out.
pub(crate) fn class_flags(bits: u16, known: Flags, version: Version) -> Flags {
    let known = if version.major >= Version::JAVA_9 { known | Flags::MODULE } else { known };
    let flags = Flags::from_bits(bits) & known;
    if flags.is_interface() && version.major < Version::JAVA_6 { flags | Flags::ABSTRACT } else { flags }
}

/// Items that follow their 16-bit count.
fn list<'a, T>(input: &mut Input<'a>, mut item: impl FnMut(&mut Input<'a>) -> Result<T>) -> Result<Vec<T>> {
    let count = usize::from(input.u16()?);
    let mut items = Vec::with_capacity(count.min(input.0.len()));
    for _ in 0..count {
        items.push(item(input)?);
    }
    Ok(items)
}

impl<'a> Parser<'a> {
    #[inline]
    fn utf8(&self, input: &mut Input<'_>) -> Result<&'a Name> {
        self.pool.require_utf8(input.u16()?)
    }

    fn class_attributes(&self, input: &mut Input<'a>, class: &mut ClassFile<'a>) -> Result<()> {
        let mut has_nest_members = false;
        let shared = self.attributes(input, Place::Class, |attribute, body| {
            match attribute {
                Attribute::SourceFile => class.source_file = Some(self.utf8(body)?),
                Attribute::InnerClasses => {
                    class.inner_classes = body.table()?;
                    if self.version.major < Version::JAVA_5 {
                        // Some old compilers overstate this attribute's length.
                        body.take_rest();
                    }
                }
                Attribute::EnclosingMethod => {
                    class.enclosing_method =
                        Some(EnclosingMethod { class: body.u16()?, method: body.u16()? });
                }
                Attribute::BootstrapMethods => {
                    class.bootstrap_methods = list(body, |body| {
                        Ok(BootstrapMethod { handle: body.u16()?, arguments: body.table()? })
                    })?;
                }
                Attribute::NestHost => class.nest_host = Some(body.u16()?),
                Attribute::NestMembers => (class.nest_members, has_nest_members) = (body.table()?, true),
                Attribute::Record => class.record = Some(list(body, |body| self.record_component(body))?),
                Attribute::PermittedSubclasses => class.permitted_subclasses = Some(body.table()?),
                _ => _ = body.take_rest(),
            }
            Ok(())
        })?;
        require!(
            !(has_nest_members && class.nest_host.is_some()),
            "Both NestHost and NestMembers attributes"
        );
        let Shared { signature, annotations, flags } = shared;
        (class.signature, class.annotations, class.flags) = (signature, annotations, class.flags | flags);
        Ok(())
    }
}
