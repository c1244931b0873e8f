//! The system properties that the class library expects of its machine.

use std::path::Path;

use super::command::{Command, Target};
use super::{class_path, flags};
use crate::release::Release;

/// Where native libraries are looked for, after `LD_LIBRARY_PATH`.
const LIBRARY_PATH: &str = "/usr/java/packages/lib:/usr/lib/x86_64-linux-gnu/jni:/lib/x86_64-linux-gnu:\
    /usr/lib/x86_64-linux-gnu:/usr/lib/jni:/usr/lib64:/lib64:/lib:/usr/lib";

/// Every property. A later one replaces an earlier one with the same key.
pub fn all(command: &Command, jdk: &Path, release: &Release, java_home: &Path) -> Vec<(String, String)> {
    let compiles = command.options.get(&crate::compiler::flags::USE_COMPILER);
    let user_libraries = std::env::var("LD_LIBRARY_PATH").map(|path| path + ":").unwrap_or_default();
    let default_class_path = match command.target {
        Some(Target::Class(_) | Target::Source(_)) => ".",
        _ => "",
    };
    let class_path =
        std::env::var("CLASSPATH").map_or(default_class_path.into(), |path| class_path::expand(&path));
    let launcher = matches!(command.target, Some(Target::Source(_))).then_some(release.source_launcher);
    let program = launcher.into_iter().chain(command.target.iter().map(Target::name)).map(Into::into);
    let words: Vec<_> =
        program.chain(command.program_arguments.iter().map(|word| word.to_string_lossy())).collect();
    let own = [
        ("java.home", java_home.display().to_string()),
        ("java.class.path", class_path),
        ("java.library.path", user_libraries + LIBRARY_PATH),
        ("java.vm.info", if compiles { "mixed mode" } else { "interpreted mode" }.into()),
        ("java.vm.name", "gclab 64-Bit VM".into()),
        ("java.vm.vendor", "gclab".into()),
        ("java.vm.version", env!("CARGO_PKG_VERSION").into()),
        ("java.vm.specification.name", "Java Virtual Machine Specification".into()),
        ("java.vm.specification.vendor", "Oracle Corporation".into()),
        ("java.vm.specification.version", release.number.to_string()),
        ("jdk.debug", "release".into()),
        ("sun.boot.library.path", jdk.join("lib").display().to_string()),
        ("sun.java.command", words.join(" ")),
        ("sun.java.launcher", "SUN_STANDARD".into()),
    ];
    let direct_memory = command.options.given(&flags::MAX_DIRECT_MEMORY_SIZE);
    let from_flags = direct_memory.map(|bytes| ("sun.nio.MaxDirectMemorySize", bytes.to_string()));
    // The class library has a compilation bean only if the compiler has a name.
    let compiler = compiles.then(|| ("sun.management.compiler", "gclab Cranelift compiler".into()));
    let appended: Vec<_> = command.boot_class_path.iter().map(|path| path.to_string_lossy()).collect();
    let appended = (!appended.is_empty()).then(|| ("jdk.boot.class.path.append", appended.join(":")));
    let own = own
        .into_iter()
        .chain(from_flags)
        .chain(compiler)
        .chain(appended)
        .map(|(key, value)| (key.to_owned(), value));
    own.chain(command.properties.iter().cloned()).collect()
}
