//! `gclab home`.

use anyhow::Result;
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// A new or empty folder
    folder: PathBuf,
    /// The JDK that it stands for, if not the one that `gclab java` would take
    #[arg(long, value_name = "DIR")]
    jdk: Option<PathBuf>,
}

pub(super) fn run(Arguments { folder, jdk }: Arguments) -> Result<ExitCode> {
    let jdk = gclab_jvm::make_home(&folder, jdk.as_deref())?;
    super::show(&format!(
        "Set JAVA_HOME to {}, which is gclab on {}.",
        folder.canonicalize()?.display(),
        jdk.display()
    ))?;
    Ok(ExitCode::SUCCESS)
}
