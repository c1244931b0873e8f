//! Links an executable so that the JDK's native libraries take it for `libjvm.so`.
//!
//! Link arguments do not reach a crate's dependants, so every package with an executable that calls
//! `gclab_jvm::main` needs [`stand_in_for_libjvm`] in its own `build.rs`.

use std::path::PathBuf;

/// The symbols that native libraries import from the virtual machine. Each is a pattern, because the linker
/// refuses an exact name in a package's tests that leave the JVM out.
const SYMBOLS: &str = "JVM_*; jio_*; JNI_GetCreated*;";

/// Gives the package's executables the name and the versioned symbols of `libjvm.so`. Call it from `build.rs`.
pub fn stand_in_for_libjvm() {
    let folder = PathBuf::from(std::env::var_os("OUT_DIR").expect("this is called from a build script"));
    let scripts = [
        ("version-script", format!("SUNWprivate_1.1 {{ global: {SYMBOLS} }};\n")),
        ("dynamic-list", format!("{{ {SYMBOLS} }};\n")),
    ];
    for (option, script) in scripts {
        let path = folder.join(option);
        std::fs::write(&path, script).expect("the build folder is writable");
        // Unlike `-Wl`, this does not split a path at its commas.
        println!("cargo::rustc-link-arg=-Xlinker");
        println!("cargo::rustc-link-arg=--{option}={}", path.display());
    }
    println!("cargo::rustc-link-arg=-Wl,-soname,libjvm.so");
    println!("cargo::rerun-if-changed=build.rs");
}
