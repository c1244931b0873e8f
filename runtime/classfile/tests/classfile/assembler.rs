//! Builds the class files that no compiler would.

pub const PUBLIC: u16 = 0x0001;
pub const STATIC: u16 = 0x0008;

/// The opcodes that the tests spell out.
pub mod op {
    pub const NOP: u8 = 0x00;
    pub const ACONST_NULL: u8 = 0x01;
    pub const ICONST_0: u8 = 0x03;
    pub const LCONST_0: u8 = 0x09;
    pub const FCONST_0: u8 = 0x0b;
    pub const ILOAD: u8 = 0x15;
    pub const LLOAD: u8 = 0x16;
    pub const ALOAD: u8 = 0x19;
    pub const ISTORE: u8 = 0x36;
    pub const LSTORE: u8 = 0x37;
    pub const FSTORE: u8 = 0x38;
    pub const ASTORE: u8 = 0x3a;
    pub const POP: u8 = 0x57;
    pub const POP2: u8 = 0x58;
    pub const DUP: u8 = 0x59;
    pub const SWAP: u8 = 0x5f;
    pub const IFEQ: u8 = 0x99;

    pub const GOTO: u8 = 0xa7;
    pub const JSR: u8 = 0xa8;
    pub const RET: u8 = 0xa9;
    pub const ARETURN: u8 = 0xb0;
    pub const RETURN: u8 = 0xb1;
    pub const GETFIELD: u8 = 0xb4;
    pub const PUTFIELD: u8 = 0xb5;
    pub const INVOKEVIRTUAL: u8 = 0xb6;
    pub const INVOKESPECIAL: u8 = 0xb7;
    pub const NEW: u8 = 0xbb;
    pub const ATHROW: u8 = 0xbf;
    pub const MONITORENTER: u8 = 0xc2;
    pub const WIDE: u8 = 0xc4;
    pub const IFNULL: u8 = 0xc6;
}

pub fn words(words: &[u16]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_be_bytes()).collect()
}

fn counted(items: &[Vec<u8>]) -> Vec<u8> {
    [words(&[items.len() as u16]), items.concat()].concat()
}

/// A method's `Code` attribute.
#[derive(Clone)]
pub struct Body {
    pub max_locals: u16,
    pub code: Vec<u8>,
    /// The start, end and target of handlers that catch everything.
    pub handlers: Vec<[u16; 3]>,
    /// Encoded stack map frames.
    pub frames: Vec<Vec<u8>>,
}

impl Body {
    pub fn new(code: &[u8]) -> Body {
        Body { max_locals: 6, code: code.into(), handlers: Vec::new(), frames: Vec::new() }
    }

    pub fn catching(mut self, start: u16, end: u16, target: u16) -> Body {
        self.handlers.push([start, end, target]);
        self
    }

    pub fn frame(mut self, frame: &[u8]) -> Body {
        self.frames.push(frame.into());
        self
    }
}

/// A class named `Sample`.
#[derive(Clone)]
pub struct Assembler {
    pub major: u16,
    pub flags: u16,
    pub attributes: Vec<Vec<u8>>,
    superclass: &'static str,
    pool: Vec<Vec<u8>>,
    fields: Vec<Vec<u8>>,
    methods: Vec<Vec<u8>>,
}

impl Assembler {
    pub fn new(major: u16, superclass: &'static str) -> Assembler {
        let (attributes, pool, fields, methods) = Default::default();
        Assembler { major, flags: PUBLIC, superclass, attributes, pool, fields, methods }
    }

    pub fn constant(&mut self, tag: u8, body: &[u8]) -> u16 {
        let entry = [&[tag], body].concat();
        let known = self.pool.iter().position(|each| *each == entry);
        1 + known.unwrap_or_else(|| {
            self.pool.push(entry);
            self.pool.len() - 1
        }) as u16
    }

    pub fn utf8(&mut self, text: &str) -> u16 {
        self.constant(1, &[&words(&[text.len() as u16]), text.as_bytes()].concat())
    }

    pub fn class(&mut self, name: &str) -> u16 {
        let name = self.utf8(name);
        self.constant(7, &words(&[name]))
    }

    /// A field or method reference, as its descriptor says.
    pub fn member(&mut self, class: &str, name: &str, descriptor: &str) -> u16 {
        let parts = words(&[self.utf8(name), self.utf8(descriptor)]);
        let reference = words(&[self.class(class), self.constant(12, &parts)]);
        self.constant(if descriptor.starts_with('(') { 10 } else { 9 }, &reference)
    }

    pub fn attribute(&mut self, name: &str, body: &[u8]) -> Vec<u8> {
        [&words(&[self.utf8(name)])[..], &(body.len() as u32).to_be_bytes(), body].concat()
    }

    pub fn code(&mut self, body: &Body, mut attributes: Vec<Vec<u8>>) -> Vec<u8> {
        if !body.frames.is_empty() {
            attributes.push(self.attribute("StackMapTable", &counted(&body.frames)));
        }
        let handlers: Vec<_> =
            body.handlers.iter().map(|&[from, to, target]| words(&[from, to, target, 0])).collect();
        let header = words(&[6, body.max_locals, 0, body.code.len() as u16]);
        self.attribute(
            "Code",
            &[header, body.code.clone(), counted(&handlers), counted(&attributes)].concat(),
        )
    }

    /// Declares a field or a method, as the descriptor says.
    pub fn declare(&mut self, flags: u16, name: &str, descriptor: &str, attributes: &[Vec<u8>]) -> &mut Self {
        let member = [words(&[flags, self.utf8(name), self.utf8(descriptor)]), counted(attributes)].concat();
        if descriptor.starts_with('(') { &mut self.methods } else { &mut self.fields }.push(member);
        self
    }

    pub fn method(&mut self, flags: u16, name: &str, descriptor: &str, body: &Body) -> &mut Self {
        let code = self.code(body, Vec::new());
        self.declare(flags, name, descriptor, &[code])
    }

    pub fn finish(&mut self) -> Vec<u8> {
        let names = words(&[self.flags, self.class("Sample"), self.class(self.superclass), 0]);
        let header = words(&[0xcafe, 0xbabe, 0, self.major, self.pool.len() as u16 + 1]);
        [
            header,
            self.pool.concat(),
            names,
            counted(&self.fields),
            counted(&self.methods),
            counted(&self.attributes),
        ]
        .concat()
    }
}
