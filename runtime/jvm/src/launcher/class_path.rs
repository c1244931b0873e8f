//! Wildcards in a class path.

use std::path::Path;

/// Replaces each entry that ends in `*` with the jars of that folder, in order of name.
pub fn expand(class_path: &str) -> String {
    class_path
        .split(':')
        .map(|entry| jars_of(entry).unwrap_or_else(|| entry.to_owned()))
        .collect::<Vec<_>>()
        .join(":")
}

fn jars_of(entry: &str) -> Option<String> {
    let folder = entry.strip_suffix('*').filter(|folder| folder.is_empty() || folder.ends_with('/'))?;
    let files = Path::new(".").join(folder).read_dir().ok().filter(|_| !Path::new(entry).exists())?;
    let names = files.flatten().filter_map(|file| file.file_name().into_string().ok());
    let mut jars: Vec<_> = names
        .filter(|name| (name.ends_with(".jar") || name.ends_with(".JAR")) && !name.contains(':'))
        .map(|name| format!("{folder}{name}"))
        .collect();
    jars.sort_unstable();
    (!jars.is_empty()).then(|| jars.join(":"))
}
