//! The arguments of `java`, read as its launcher reads them.

use anyhow::{Context, Result, anyhow, bail};
use std::collections::VecDeque;
use std::path::Path;

/// Options of `java` whose value is the next argument.
const TAKES_VALUE: &str = "-cp -classpath --class-path -p --module-path --upgrade-module-path --add-modules \
    --limit-modules --add-reads --add-exports --add-opens --patch-module --enable-native-access --source --jdk";

fn takes_value(word: &str) -> bool {
    TAKES_VALUE.split(' ').any(|option| option == word)
}

/// Whether a word that is no option's value names the program, so that the rest is the program's own.
fn names_program(word: &str) -> bool {
    !word.starts_with('-') || word.starts_with("--module=")
}

/// A command line with the words of its @files spliced in.
#[derive(Clone, Debug)]
pub struct Arguments {
    /// The launcher's options, the program, and the program's arguments.
    pub words: Vec<String>,
    /// Whether any came from an @file. They may then be more than a command line can hold.
    pub from_files: bool,
}

/// The words that are still to be read.
struct Unread<'a> {
    directory: &'a Path,
    given: std::slice::Iter<'a, String>,
    /// Those of the latest @file, which cannot name further files.
    from_file: VecDeque<String>,
    expands_files: bool,
    has_expanded: bool,
}

impl Unread<'_> {
    fn next(&mut self) -> Result<Option<String>> {
        while self.from_file.is_empty() {
            let Some(word) = self.given.next() else { return Ok(None) };
            match word.strip_prefix('@').filter(|rest| self.expands_files && !rest.is_empty()) {
                None => return Ok(Some(word.clone())),
                Some(escaped) if escaped.starts_with('@') => self.from_file.push_back(escaped.to_owned()),
                Some(name) => self.from_file = read_file(&self.directory.join(name), word)?,
            }
            self.has_expanded = true;
        }
        Ok(self.from_file.pop_front())
    }
}

fn read_file(path: &Path, word: &str) -> Result<VecDeque<String>> {
    let text = std::fs::read(path).with_context(|| format!("cannot read {word}"))?;
    let words = gclab_jvm::split_argument_file(&text).into_iter();
    let as_text = |part: std::ffi::OsString| part.into_string().ok().filter(|part| !part.contains('\0'));
    words.map(|part| as_text(part).ok_or_else(|| anyhow!("{word} is not text in UTF-8"))).collect()
}

impl Arguments {
    /// Reads `given`, and takes out the heap and `-XX:` options, which the harness checks and varies itself.
    pub fn parse(given: &[String], directory: &Path) -> Result<(Self, Vec<String>)> {
        let (from_file, mut words, mut options) = (VecDeque::new(), Vec::new(), Vec::new());
        let mut unread =
            Unread { directory, given: given.iter(), from_file, expands_files: true, has_expanded: false };
        loop {
            let Some(word) = unread.next()? else {
                bail!("the Java arguments name no main class or jar; write for example: -cp app.jar Main");
            };
            if word == "java" && words.is_empty() {
                bail!("give the arguments of `java` without that word");
            }
            if word.starts_with("-XX:") || word.starts_with("-Xm") && word != "-Xmixed" {
                options.push(word);
                continue;
            }
            unread.expands_files &= word != "--disable-@files";
            words.push(word.clone());
            if takes_value(&word) {
                words.extend(unread.next()?);
            } else if names_program(&word) {
                break;
            }
        }
        words.extend(unread.from_file.into_iter().chain(unread.given.cloned()));
        Ok((Self { words, from_files: unread.has_expanded }, options))
    }

    /// The main class, jar or module.
    pub fn main(&self) -> &str {
        Launcher::of(&self.words).program
    }

    /// The text of an @file that holds all the words.
    pub fn to_file(&self) -> String {
        let quoted = |word: &String| {
            let escaped =
                word.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n").replace('\r', r"\r");
            format!("\"{escaped}\"\n")
        };
        self.words.iter().map(quoted).collect()
    }
}

/// The words that are meant for the launcher.
pub struct Launcher<'a> {
    /// Each option with its value, which is empty unless the option can take the next word as one.
    pub options: Vec<(&'a str, &'a str)>,
    /// The main class, jar or module.
    pub program: &'a str,
}

impl<'a> Launcher<'a> {
    /// Reads words that have no @files among them.
    pub fn of(words: &'a [String]) -> Self {
        let (mut words, mut options) = (words.iter().map(String::as_str), Vec::new());
        while let Some(word) = words.next() {
            if names_program(word) {
                return Self { options, program: word.strip_prefix("--module=").unwrap_or(word) };
            }
            options.push(match word.split_once('=') {
                Some((name, value)) if takes_value(name) => (name, value),
                _ if takes_value(word) => (word, words.next().unwrap_or_default()),
                _ => (word, ""),
            });
        }
        Self { options, program: "" }
    }

    /// The value of the last option that has one of these names.
    pub fn last(&self, names: &[&str]) -> Option<&'a str> {
        self.options.iter().rfind(|(name, _)| names.contains(name)).map(|&(_, value)| value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<String> {
        line.split(' ').map(String::from).collect()
    }

    #[test]
    fn vm_options_are_told_from_the_programs_arguments() {
        let given = words("-Xmx64m -cp lib -XX:NewRatio=3 -jar out/app.jar -Xmx1g");
        let (arguments, options) = Arguments::parse(&given, Path::new(".")).unwrap();
        assert_eq!((arguments.main(), options), ("out/app.jar", words("-Xmx64m -XX:NewRatio=3")));
        assert_eq!(arguments.words, words("-cp lib -jar out/app.jar -Xmx1g"));
        assert!(Arguments::parse(&words("-cp lib"), Path::new(".")).is_err());
    }

    #[test]
    fn files_are_spliced_in_up_to_the_main_class() {
        let folder = tempfile::tempdir().unwrap();
        let text = "\u{feff}# the heap\r\n-Xmx64m\r\n\r\n-cp \"a b\\\\\\\"\\n\" Main @first\r\n";
        std::fs::write(folder.path().join("options"), text).unwrap();
        let (arguments, options) = Arguments::parse(&words("@options @second"), folder.path()).unwrap();
        assert_eq!(options, ["-Xmx64m"]);
        assert_eq!(arguments.words, ["-cp", "a b\\\"\n", "Main", "@first", "@second"]);
        assert_eq!(
            gclab_jvm::split_argument_file(arguments.to_file().as_bytes()),
            arguments.words.iter().map(String::as_str).collect::<Vec<_>>()
        );

        let error = Arguments::parse(&words("@absent Main"), folder.path()).unwrap_err();
        assert_eq!(error.to_string(), "cannot read @absent");
    }
}
