//! What to say of an option that the launcher does not take.

use gclab_core::options::nearest;

/// The start of each option of a feature that gclab lacks, and the feature.
const LACKING: &[(&str, &str)] = &[
    ("-javaagent", "Java agents"),
    ("-agentlib", "JVMTI agents"),
    ("-agentpath", "JVMTI agents"),
    ("-Xrun", "JVMTI agents"),
    ("-Xdebug", "JVMTI agents"),
    ("-XX:StartFlightRecording", "Java Flight Recorder (JFR)"),
    ("-XX:+FlightRecorder", "Java Flight Recorder (JFR)"),
    ("-XX:FlightRecorderOptions", "Java Flight Recorder (JFR)"),
    ("-Dcom.sun.management.jmxremote", "the JMX agent"),
    ("--source", "source-file mode: compile with javac first"),
    ("--enable-preview", "preview features"),
    ("--patch-module", "patched modules"),
    ("-Xbootclasspath", "changes to the boot class path"),
    ("-Xshare", "class data sharing"),
    ("-XX:SharedArchiveFile", "class data sharing"),
    ("-Xcheck:jni", "checked JNI"),
    ("-XX:+HeapDump", "heap dumps"),
    ("-XX:+PrintFlags", "printing flags in HotSpot's form: use --list-flags"),
    ("-splash", "splash screens"),
];

/// Options to suggest for one that is unknown.
const KNOWN: &str = "-cp -classpath --class-path -jar -m --module -p --module-path --upgrade-module-path \
    --add-modules --limit-modules --add-reads --add-exports --add-opens --enable-native-access --list-modules \
    --describe-module --show-module-resolution --dry-run --jdk -ea -da -esa -dsa -enableassertions \
    -disableassertions -version --version -showversion --help --list-flags -verbose:gc -verbose:class -Xmx -Xms \
    -Xmn -Xss -Xint -Xmixed -Xbatch -Xcomp -Xlog -Xloggc -Xverify -Xnoclassgc -XshowSettings";

/// The warning for an option that gclab cannot honour, but that cannot change a program's results either. Build
/// tools pass these to every JVM that they start.
pub fn ignored(argument: &str) -> Option<String> {
    let dumps_heap =
        argument == "-XX:+HeapDumpOnOutOfMemoryError" || argument.starts_with("-XX:HeapDumpPath=");
    dumps_heap.then(|| format!("warning: {argument} has no effect: gclab does not support heap dumps"))
}

/// The message for an option of a feature that gclab lacks.
pub fn lacking(argument: &str) -> Option<String> {
    let (_, feature) = LACKING.iter().find(|(start, _)| argument.starts_with(start))?;
    Some(format!("Unsupported option: {argument}\ngclab does not support {feature}"))
}

/// The message for an option that means nothing.
pub fn unknown(argument: &str) -> String {
    let name = argument.split(|c: char| c == '=' || c.is_ascii_digit()).next().unwrap_or(argument);
    let hint = nearest(name, KNOWN.split_whitespace()).map(|near| format!("\nDid you mean '{near}'?"));
    format!("Unrecognized option: {argument}{}", hint.unwrap_or_default())
}
