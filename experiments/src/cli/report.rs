//! `gclab report`, and the end of every command that writes one.

use crate::report::{self, Report};
use crate::results::{Record, Status};
use crate::text::tell;
use anyhow::{Result, bail};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Folders of results, unified GC logs, or folders of logs
    #[arg(required = true, value_name = "DIR | GC-LOG")]
    inputs: Vec<PathBuf>,
    /// The folder for the report [default: a single folder of results itself, or gclab-results/report]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Join hosts that have the same processor, memory and kernel, such as a cluster's nodes
    #[arg(long)]
    pool_hosts: bool,
}

pub(super) fn run(Arguments { inputs, out, pool_hosts }: Arguments) -> Result<ExitCode> {
    let records = report::gather(&inputs)?;
    let out = out.unwrap_or_else(|| match &inputs[..] {
        [folder] if crate::results::Store::open(folder).is_some() => folder.clone(),
        _ => PathBuf::from("gclab-results/report"),
    });
    publish(&records, &out, pool_hosts)?;
    Ok(ExitCode::SUCCESS)
}

/// Writes the report's files, and prints its tables and findings.
pub(super) fn publish(records: &[Record], out: &Path, pool_hosts: bool) -> Result<()> {
    let report = Report::new(records, pool_hosts);
    let page = report.write(out)?;
    super::show(&format!("{}\nReport: {}", report.to_text(), page.display()))
}

/// Fails, with one run's output, if every run ended in a `bad` way.
pub(super) fn fail_if_all(records: &[Record], bad: impl Fn(Status) -> bool) -> Result<ExitCode> {
    match records.first() {
        Some(first) if records.iter().all(|record| bad(record.status)) => {
            tell(first.output.trim_end());
            bail!("no run succeeded; under {}: {}", first.setup.collector, report::why_it_failed(first))
        }
        _ => Ok(ExitCode::SUCCESS),
    }
}
