//! Reads fields, methods and record components.

use super::Parser;
use super::attributes::{Attribute, Place, Shared};
use crate::error::{Result, require};
use crate::input::Input;
use crate::{Code, Field, Flags, Method, Name, RecordComponent, Table, Version};

impl<'a> Parser<'a> {
    pub(super) fn field(&self, input: &mut Input<'a>) -> Result<Field<'a>> {
        let own_flags = Flags::from_bits(input.u16()?) & Flags::OF_FIELD;
        let (name, descriptor) = (self.utf8(input)?, self.utf8(input)?);
        let place = if own_flags.is_static() { Place::StaticField } else { Place::InstanceField };
        let mut constant_value = None;
        let Shared { signature, annotations, flags } = self
            .attributes(input, place, |_, body| {
                constant_value = Some(body.u16()?);
                Ok(())
            })
            .map_err(|error| error.within(format_args!("field {name}")))?;
        Ok(Field { flags: own_flags | flags, name, descriptor, constant_value, signature, annotations })
    }

    pub(super) fn record_component(&self, input: &mut Input<'a>) -> Result<RecordComponent<'a>> {
        let (name, descriptor) = (self.utf8(input)?, self.utf8(input)?);
        let Shared { signature, annotations, .. } =
            self.attributes(input, Place::Component, |_, _| Ok(()))?;
        Ok(RecordComponent { name, descriptor, signature, annotations })
    }

    pub(super) fn method(&self, input: &mut Input<'a>) -> Result<Method<'a>> {
        let mut flags = Flags::from_bits(input.u16()?) & Flags::OF_METHOD;
        let (name, descriptor) = (self.utf8(input)?, self.utf8(input)?);
        if name == Name::CLINIT {
            require!(
                flags.is_static() || self.version.major < Version::JAVA_7,
                "Method <clinit> is not static"
            );
            flags = Flags::STATIC;
        }
        let mut method = Method {
            flags,
            name,
            descriptor,
            code: None,
            exceptions: Table::default(),
            signature: None,
            annotations: Default::default(),
            parameter_annotations: None,
            annotation_default: None,
            parameters: None,
        };
        let shared = self
            .attributes(input, Place::Method, |attribute, body| {
                self.method_attribute(attribute, body, &mut method)
            })
            .map_err(|error| error.within(format_args!("method {name}{descriptor}")))?;
        (method.signature, method.annotations) = (shared.signature, shared.annotations);
        method.flags = flags | shared.flags;
        Ok(method)
    }

    fn method_attribute(
        &self,
        attribute: Attribute,
        body: &mut Input<'a>,
        method: &mut Method<'a>,
    ) -> Result<()> {
        match attribute {
            Attribute::Code => method.code = Some(self.code(body)?),
            Attribute::Exceptions => method.exceptions = body.table()?,
            Attribute::MethodParameters => {
                let count = body.u8()?;
                method.parameters = Some(body.rows(count.into())?);
            }
            Attribute::ParameterAnnotations => method.parameter_annotations = Some(body.take_rest()),
            Attribute::AnnotationDefault => method.annotation_default = Some(body.take_rest()),
            _ => _ = body.take_rest(),
        }
        Ok(())
    }

    fn code(&self, input: &mut Input<'a>) -> Result<Code<'a>> {
        let (max_stack, max_locals, bytes) = (input.u16()?, input.u16()?, input.block()?);
        require!((1..=usize::from(u16::MAX)).contains(&bytes.len()), "Invalid code length {}", bytes.len());
        let mut code = Code { max_stack, max_locals, bytes, handlers: input.table()?, ..Code::default() };
        self.attributes(input, Place::Code, |attribute, body| {
            match attribute {
                Attribute::LineNumberTable => code.lines.append(body.table()?),
                Attribute::LocalVariableTable => code.local_variables.append(body.table()?),
                Attribute::LocalVariableTypeTable => code.local_variable_types.append(body.table()?),
                _ => code.stack_map = Some(body.take_rest()).filter(|frames| !frames.is_empty()),
            }
            Ok(())
        })?;
        Ok(code)
    }
}
