//! The words of a command line, with those of `@argfiles` and of the environment spliced in.

use std::collections::VecDeque;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use super::LaunchError;

/// Splits the text of an argument file into words.
///
/// Quotes keep blanks, and end with their line. Within them a backslash escapes a character, or joins the
/// next line on without its indentation. Outside them `#` starts a comment.
pub fn split(text: &[u8]) -> Vec<OsString> {
    let is_line_end = |byte: &u8| matches!(byte, b'\n' | b'\r');
    let mut bytes = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text).iter().copied().peekable();
    let (mut words, mut word, mut quote) = (Vec::new(), None::<Vec<u8>>, None);
    while let Some(byte) = bytes.next() {
        match (byte, quote) {
            (b'\n' | b'\r', _) | (b' ' | b'\t' | b'\x0c', None) => {
                words.extend(word.take());
                quote = None;
            }
            (b'#', None) => while bytes.next_if(|byte| !is_line_end(byte)).is_some() {},
            (b'"' | b'\'', None) => {
                word.get_or_insert_default();
                quote = Some(byte);
            }
            (_, Some(open)) if byte == open => quote = None,
            (b'\\', Some(_)) if bytes.peek().is_some_and(is_line_end) => {
                while bytes.next_if(u8::is_ascii_whitespace).is_some() {}
            }
            (b'\\', Some(_)) => {
                word.get_or_insert_default().extend(bytes.next().map(|escaped| match escaped {
                    b'n' => b'\n',
                    b'r' => b'\r',
                    b't' => b'\t',
                    b'f' => b'\x0c',
                    other => other,
                }))
            }
            _ => word.get_or_insert_default().push(byte),
        }
    }
    words.into_iter().chain(word).map(OsString::from_vec).collect()
}

/// The words that are still to be read.
pub struct Words {
    /// Those of the latest argument file, which cannot name further files.
    from_file: VecDeque<OsString>,
    given: VecDeque<OsString>,
    pub expand_files: bool,
}

impl Words {
    pub fn new(given: Vec<OsString>) -> Self {
        Self { from_file: VecDeque::new(), given: given.into(), expand_files: true }
    }

    /// The next of the launcher's own words.
    pub fn next(&mut self) -> Result<Option<String>, LaunchError> {
        let word = loop {
            if let Some(word) = self.from_file.pop_front() {
                break word;
            }
            let Some(word) = self.given.pop_front() else { return Ok(None) };
            match word.as_bytes().strip_prefix(b"@").filter(|rest| self.expand_files && !rest.is_empty()) {
                None => break word,
                Some(escaped @ [b'@', ..]) => break OsStr::from_bytes(escaped).into(),
                Some(path) => {
                    let path = OsStr::from_bytes(path);
                    let unreadable =
                        |error| LaunchError::Missing(format!("could not open `{}': {error}", path.display()));
                    self.from_file = split(&std::fs::read(path).map_err(unreadable)?).into();
                }
            }
        };
        let not_text =
            |word: OsString| LaunchError::option(format!("An option is not valid UTF-8: {}", word.display()));
        word.into_string().map(Some).map_err(not_text)
    }

    /// The program's arguments, which stay as they are.
    pub fn rest(&mut self) -> Vec<OsString> {
        self.from_file.drain(..).chain(self.given.drain(..)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::split;

    #[test]
    fn splits_at_blanks_and_drops_comments() {
        assert_eq!(split(b"-cp  a:b # note\n\n\t-Dx=1\n#-Dy=2\nMain"), ["-cp", "a:b", "-Dx=1", "Main"]);
    }

    #[test]
    fn reads_a_file_saved_on_windows_alike() {
        assert_eq!(split("\u{feff}-cp \"a:\\\r\n   b\"\r\n\r\nMain\r\n".as_bytes()), ["-cp", "a:b", "Main"]);
    }

    #[test]
    fn quotes_keep_blanks_and_escapes() {
        assert_eq!(split(br##"a" b "c '"#' "" "\t\\\"" c:\d"##), ["a b c", "\"#", "", "\t\\\"", r"c:\d"]);
    }

    #[test]
    fn an_open_quote_ends_with_its_line() {
        assert_eq!(split(b"\"a b\nc"), ["a b", "c"]);
    }
}
