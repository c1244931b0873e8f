//! `gclab workloads`.

use crate::text::shell_line;
use crate::workloads::{self, CATALOG, Kind, Program, Source, Workload};
use anyhow::Result;
use std::process::ExitCode;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Show this workload's parameters
    name: Option<String>,
    /// Print the arguments with which any `java` runs it
    #[arg(long, requires = "name")]
    java_args: bool,
    /// Change a parameter in those arguments
    #[arg(long, value_name = "NAME=VALUE", requires = "java_args")]
    set: Vec<String>,
}

pub(super) fn run(Arguments { name, java_args, set }: Arguments) -> Result<ExitCode> {
    let lines: Vec<String> = match name {
        None => CATALOG.iter().map(summary).collect(),
        Some(name) if java_args => {
            let mut workload = Workload::builtin(&name)?;
            super::target::apply(&mut workload, &set)?;
            let Program::Builtin(builtin, params) = &workload.program else { unreachable!("it is built in") };
            vec![shell_line(&workloads::java::arguments(builtin, params)?)]
        }
        Some(name) => {
            let builtin = workloads::find(&name)?;
            let params = builtin.params().map(|param| {
                let choices = if let Kind::Choice(words) = param.kind {
                    format!(": {}", words.join(", "))
                } else {
                    String::new()
                };
                format!(
                    "  {:<26} {}{choices}",
                    format!("{}={}", param.name, builtin.default(param)),
                    param.about
                )
            });
            [summary(builtin)].into_iter().chain(params).collect()
        }
    };
    super::show(&lines.join("\n"))?;
    Ok(ExitCode::SUCCESS)
}

fn summary(builtin: &workloads::Builtin) -> String {
    let language = if matches!(builtin.source, Source::Rust(_)) { "Rust" } else { "Java" };
    format!("{:<16} {language}  {}", builtin.name, builtin.about)
}
