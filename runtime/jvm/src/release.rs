//! The JDK releases whose class libraries the machine runs, and all in which they differ.
//!
//! Native methods need no entry here. A built-in is found by its name and descriptor,
//! so those of every release are registered side by side.

use gclab_classfile::Accepted;

/// How `LauncherHelper` tells what sort of `main` method it has found.
#[derive(Clone, Copy, Debug)]
pub enum MainSort {
    /// It is static, and takes the arguments.
    Classic,
    /// `mainType` has a bit for a lack of parameters, and the next for an instance method.
    Bits,
    /// `noArgMain` and `isStaticMain`.
    Switches,
}

/// What the machine must know about one release's class library.
#[derive(Debug)]
pub struct Release {
    /// The feature release, such as 17.
    pub number: u16,
    /// The newest version of JNI.
    pub jni_version: i32,
    /// Whether a thread's state lies in its `holder`, and groups find their threads by asking the machine.
    pub has_virtual_threads: bool,
    /// Whether `System` has a security manager to ask.
    pub has_security_manager: bool,
    /// Whether a `Class` object holds its `modifiers` and `primitive`, in place of native methods.
    pub mirror_has_modifiers: bool,
    /// Whether a walked frame is a `ClassFrameInfo`, and not a `Class` or a frame with a `MemberName`.
    pub has_class_frames: bool,
    /// Whether call sites and dynamic constants are linked with their index in the constant pool.
    pub links_with_index: bool,
    /// Whether the constructor of JNI's direct buffers takes a `long` capacity.
    pub buffer_has_long_capacity: bool,
    /// Whether binding a native method asks if its module may have one.
    pub checks_native_access: bool,
    /// The static field of `ReferenceQueue` that stands for no queue.
    pub no_queue: &'static str,
    pub main_sort: MainSort,
    /// The module and class that compile and run a source file.
    pub source_launcher: &'static str,
}

const JDK_17: Release = Release {
    number: 17,
    jni_version: jni_sys::JNI_VERSION_10,
    has_virtual_threads: false,
    has_security_manager: true,
    mirror_has_modifiers: false,
    has_class_frames: false,
    links_with_index: true,
    buffer_has_long_capacity: false,
    checks_native_access: false,
    no_queue: "NULL",
    main_sort: MainSort::Classic,
    source_launcher: "jdk.compiler/com.sun.tools.javac.launcher.Main",
};

const JDK_21: Release = Release {
    number: 21,
    jni_version: jni_sys::JNI_VERSION_21,
    has_virtual_threads: true,
    links_with_index: false,
    buffer_has_long_capacity: true,
    main_sort: MainSort::Bits,
    ..JDK_17
};

const JDK_25: Release = Release {
    number: 25,
    jni_version: jni_sys::JNI_VERSION_24,
    has_security_manager: false,
    mirror_has_modifiers: true,
    has_class_frames: true,
    checks_native_access: true,
    no_queue: "NULL_QUEUE",
    main_sort: MainSort::Switches,
    source_launcher: "jdk.compiler/com.sun.tools.javac.launcher.SourceLauncher",
    ..JDK_21
};

static ALL: [Release; 3] = [JDK_17, JDK_21, JDK_25];

impl Release {
    /// The release of a version such as `21.0.4` or `25-internal`, if it is known.
    pub fn of(version: &str) -> Option<&'static Self> {
        let number: u16 = version.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()?;
        ALL.iter().find(|release| release.number == number)
    }

    /// The known releases, for a message: `17, 21 or 25`.
    pub fn list() -> String {
        let [earlier @ .., last] = ALL.each_ref().map(|release| release.number.to_string());
        format!("{} or {last}", earlier.join(", "))
    }

    /// The class files that it runs.
    pub fn class_files(&self, preview: bool) -> Accepted {
        Accepted { release: self.number, preview }
    }
}
