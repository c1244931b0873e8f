//! The verifier accepts what compilers produce.

use gclab_classfile::Trust;

use crate::jdk::{self, JAVA_BASE};
use crate::library::{BASE, Library, Verdict};

/// Asserts that each class passes, or at worst needs a class that the library lacks. Counts the latter.
fn verify_all(library: &Library<'_>, classes: &[Vec<u8>]) -> usize {
    let outcomes = classes.iter().map(|bytes| library.judge(bytes, Trust::Untrusted));
    let (incomplete, refused): (Vec<_>, Vec<_>) = outcomes
        .filter(|outcome| outcome.verdict != Verdict::Accepted)
        .map(|outcome| (outcome.verdict, outcome.message))
        .partition(|(verdict, _)| *verdict == Verdict::NoClassDefFoundError);
    assert!(refused.is_empty(), "{refused:#?}");
    incomplete.len()
}

#[test]
fn java_base_verifies() {
    assert_eq!(verify_all(&BASE, &JAVA_BASE), 0);
}

#[test]
#[ignore = "long, and reads the jars in the folder that GCLAB_JARS names"]
fn every_module_and_installed_jar_verifies() {
    let image = jdk::classes_in("jrt:/");
    let jdk = Library::new(&image, None);
    assert_eq!(verify_all(&jdk, &image), 0);

    let folder = std::env::var("GCLAB_JARS").expect("GCLAB_JARS names a folder of jars");
    let files = std::fs::read_dir(folder).unwrap().filter_map(|entry| entry.ok()?.path().canonicalize().ok());
    let jars: std::collections::BTreeSet<_> = files.map(|path| path.display().to_string()).collect();
    let jars: Vec<_> = jars.iter().map(String::as_str).filter(|path| path.ends_with(".jar")).collect();
    let by_jar = jdk::classes_in_each(&jars);
    let classes = by_jar.concat();
    let installed = Library::new(&classes, Some(&jdk));
    // Some jars are variants of others, so each one's own classes come first.
    let incomplete: usize =
        by_jar.iter().map(|jar| verify_all(&Library::new(jar, Some(&installed)), jar)).sum();
    println!("{} classes of the JDK, and {} of {} jars", image.len(), classes.len(), jars.len());
    println!("{incomplete} need a class that is not installed");
}
