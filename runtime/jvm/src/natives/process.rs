//! What a program needs to start another JVM like its own.

use std::os::unix::ffi::OsStrExt;

use super::Builtins;
use crate::reflect::KnownRef;
use crate::stderr::tell;
use crate::thread::{Ref, Result, Thread};
use crate::vm::vm;

const INFO: &str = "java/lang/ProcessHandleImpl$Info";
static COMMAND: KnownRef = KnownRef::new(INFO, "command");
static ARGUMENTS: KnownRef = KnownRef::new(INFO, "arguments");
static COMMAND_LINE: KnownRef = KnownRef::new(INFO, "commandLine");

/// Describes this process as the `java` command that it stands for. The system knows it by an executable that may
/// have other commands, and by arguments that may be those of another, such as a measured run's.
fn describe_as_java(t: &mut Thread, info: Ref, process: i64) -> Result<()> {
    let config = &vm().config;
    let Ok(home) = &config.home else { return Ok(()) };
    if process != i64::from(std::process::id()) {
        return Ok(());
    }
    let java = home.join("bin/java").into_os_string();
    let line = [std::slice::from_ref(&java), &config.command_line].concat().join(" ".as_ref());
    for (field, text) in [(&COMMAND, java), (&COMMAND_LINE, line)] {
        let text = t.platform_string(text.as_bytes())?;
        t.set_field(info, field, text);
    }
    let arguments = t.platform_strings(&config.command_line)?;
    t.set_field(info, &ARGUMENTS, Some(arguments));
    Ok(())
}

/// Runs when the program starts its first process, which is when the lack of a home begins to matter.
fn warn_without_home(_: &mut Thread) {
    if let Err(cause) = &vm().config.home {
        tell!(
            "warning: java.home/bin/java is HotSpot, because gclab could not make a home of its own: {cause}. \
             Set TMPDIR to a folder that you can write to."
        );
    }
}

impl Thread {
    /// A word of the command line, decoded as the locale says.
    pub fn platform_string(&mut self, bytes: &[u8]) -> Result<Option<Ref>> {
        let bytes = self.new_primitive_array(gclab_classfile::bytecode::Element::Byte, bytes)?;
        let (to_stderr, descriptor) = (true, "(Z[B)Ljava/lang/String;");
        let arguments = [to_stderr.into(), bytes.into()];
        Ok(self
            .call_static("sun/launcher/LauncherHelper", "makePlatformString", descriptor, &arguments)?
            .object())
    }

    /// A `String[]` of [such words](Self::platform_string).
    pub fn platform_strings(&mut self, words: &[std::ffi::OsString]) -> Result<Ref> {
        self.new_array_from(vm().basics.string, words, |t, word| t.platform_string(word.as_bytes()))
    }
}

pub(super) fn register(table: &mut Builtins) {
    table.class(INFO).follow("info0", describe_as_java);
    table.class("java/lang/ProcessImpl").follow("init", warn_without_home);
}
