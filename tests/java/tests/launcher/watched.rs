//! A running program for tools to look into.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use crate::support::*;

/// One of the JDK's tools. They run briefly, and so are quicker without HotSpot's optimising compiler.
pub fn quick(name: &str) -> Command {
    let mut command = tool(name);
    command.args(gclab_java_tests::BRIEF_TOOL);
    command
}

/// Adds the program `Leak` and its scene.
pub fn with_leak(mut java: Command, scene: &[&str]) -> Command {
    java.arg("-cp").arg(classes("watched")).arg("Leak").args(scene);
    java
}

/// Asks until there is an answer, for what another thread or process is about to do.
#[track_caller]
pub fn eventually<T>(mut ask: impl FnMut() -> Result<T, String>) -> T {
    let hung = Instant::now() + Duration::from_secs(120);
    loop {
        match ask() {
            Ok(answer) => return answer,
            Err(last) => assert!(Instant::now() < hung, "{last}"),
        }
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// `Leak`, once it has played its scene. It runs in a folder of its own.
pub struct Watched {
    child: Child,
    pub output: BufReader<ChildStdout>,
    pub id: String,
    pub folder: tempfile::TempDir,
}

impl Watched {
    pub fn start(options: &[&str], scene: &str) -> Self {
        let (mut java, folder) = (gclab(), tempfile::tempdir().unwrap());
        java.arg("-Xmx64m").args(options).current_dir(&folder).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = with_leak(java, &[scene]).spawn().unwrap();
        let (mut output, mut line) = (BufReader::new(child.stdout.take().unwrap()), String::new());
        output.read_line(&mut line).unwrap();
        assert_eq!(line, "ready\n", "{options:?}");
        Self { id: child.id().to_string(), child, output, folder }
    }

    /// Runs a tool, with this process's number for `PID` among its arguments.
    pub fn tool(&self, name: &str, arguments: &[&str]) -> Ran {
        let arguments = arguments.iter().map(|&word| if word == "PID" { &*self.id } else { word });
        run(quick(name).args(arguments).current_dir(&self.folder))
    }

    pub fn socket(&self) -> PathBuf {
        format!("/tmp/.java_pid{}", self.id).into()
    }

    /// The file of counters, if there is one.
    pub fn counters(&self) -> Option<PathBuf> {
        let user = run(Command::new("id").arg("-un")).stdout;
        Some(Path::new("/tmp").join(format!("hsperfdata_{}", user.trim())).join(&self.id))
            .filter(|it| it.exists())
    }

    pub fn await_counters(&self) -> PathBuf {
        let is_written = |path: &PathBuf| path.metadata().is_ok_and(|file| file.len() != 0);
        eventually(|| self.counters().filter(is_written).ok_or("there are no counters".into()))
    }

    /// Does what `jcmd` does once the machine listens, without the cost of starting it.
    pub fn ask(&self, command: &str) -> Result<String, String> {
        let (mut socket, mut answer) = (UnixStream::connect(self.socket()).unwrap(), String::new());
        socket.write_all(format!("1\0jcmd\0{command}\0\0\0").as_bytes()).unwrap();
        socket.read_to_string(&mut answer).unwrap();
        answer.strip_prefix("0\n").map(Into::into).ok_or(answer)
    }

    pub fn signal(&self, signal: i32) {
        // SAFETY: the process is this test's, and has not been reaped.
        assert_eq!(unsafe { libc::kill(self.child.id() as i32, signal) }, 0);
    }

    /// Lets the program end, and returns its status and the rest of its output.
    pub fn end(&mut self) -> (Option<i32>, String) {
        drop(self.child.stdin.take());
        let mut rest = String::new();
        self.output.read_to_string(&mut rest).unwrap();
        (self.child.wait().unwrap().code(), rest)
    }
}

impl Drop for Watched {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let _ = self.child.kill();
        }
        let _ = self.child.wait();
    }
}
