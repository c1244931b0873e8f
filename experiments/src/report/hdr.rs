//! Distributions in HdrHistogram's two text formats.

use super::groups::{Group, unique_slug};
use super::sections::Section;
use crate::results::write_atomically;
use crate::stats::Distribution;
use crate::text::{ms, slug};
use anyhow::{Result, anyhow};
use hdrhistogram::serialization::V2DeflateSerializer;
use hdrhistogram::serialization::interval_log::{IntervalLogWriterBuilder, Tag};
use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::Path;
use std::time::Duration;

const DISTURBED_COMMENT: &str = "[Disturbed: something else had the processors during these runs]";

/// Writes each group's interval log, and its percentiles: of all pauses, by kind, and of latencies.
pub(super) fn write(section: &Section<'_>, folder: &Path) -> Result<()> {
    let mut taken = BTreeSet::new();
    for group in section.measured() {
        let name = format!("{}-{}", section.slug, unique_slug(&group.label, &mut taken));
        write_atomically(&folder.join(format!("{name}.hlog")), &interval_log(group)?)?;
        let mark = if group.is_disturbed { format!("#{DISTURBED_COMMENT}\n") } else { String::new() };
        let kinds = group.pauses_by_kind();
        let all = [("pauses", &group.pauses), ("latency", &group.latencies)].into_iter();
        for (what, samples) in all.chain(kinds.iter().map(|(kind, samples)| (*kind, samples))) {
            if !samples.is_empty() {
                write_atomically(
                    &folder.join(format!("{name}.{}.hgrm", slug(what))),
                    (percentiles(samples)? + &mark).as_bytes(),
                )?;
            }
        }
    }
    Ok(())
}

/// Each run is an interval of nanosecond values. All its pauses go untagged, and the rest by tag.
fn interval_log(group: &Group<'_>) -> Result<Vec<u8>> {
    let (mut bytes, mut serializer) = (Vec::new(), V2DeflateSerializer::new());
    let mut builder = IntervalLogWriterBuilder::new();
    builder.add_comment("[Histogram log format version 1.3]").with_max_value_divisor(1e6);
    if group.is_disturbed {
        builder.add_comment(DISTURBED_COMMENT);
    }
    let mut log = builder.begin_log_with(&mut bytes, &mut serializer)?;
    let mut start = Duration::ZERO;
    for record in &group.completed {
        let (profile, length) = (&record.profile, Duration::from_nanos(record.wall_ns.unwrap_or(0)));
        let others = [
            ("stall", &profile.stalls),
            ("time to safepoint", &profile.to_safepoint),
            ("latency", &record.latencies),
        ];
        let tagged = profile.pauses.iter().map(|(kind, samples)| (kind.as_str(), samples)).chain(others);
        let tagged = tagged
            .filter(|(_, samples)| !samples.is_empty())
            .map(|(name, samples)| (Some(slug(name)), samples.histogram()));
        let untagged = profile.with_pauses().map(|profile| (None, profile.all_pauses().histogram()));
        for (tag, histogram) in untagged.into_iter().chain(tagged) {
            log.write_histogram(&histogram, start, length, tag.as_deref().and_then(Tag::new))
                .map_err(|error| anyhow!("{error:?}"))?;
        }
        start += length;
    }
    Ok(bytes)
}

/// The percentile table in milliseconds, as HdrHistogram's plotter reads it.
fn percentiles(samples: &Distribution) -> Result<String> {
    let (histogram, mut seen) = (samples.histogram(), 0);
    let mut text =
        format!("{:>12} {:>14} {:>10} {:>14}\n\n", "Value", "Percentile", "TotalCount", "1/(1-Percentile)");
    for step in histogram.iter_quantiles(5) {
        seen += step.count_since_last_iteration();
        let (value, quantile) =
            (ms(step.value_iterated_to().min(samples.max_ns())), step.quantile_iterated_to());
        let inverse =
            if quantile < 1.0 { format!(" {:14.2}", 1.0 / (1.0 - quantile)) } else { String::new() };
        writeln!(text, "{value:12.3} {quantile:14.12} {seen:10}{inverse}")?;
    }
    writeln!(
        text,
        "#[Mean    = {:12.3}, StdDeviation   = {:12.3}]",
        ms(samples.total_ns()) / seen as f64,
        histogram.stdev() / 1e6
    )?;
    writeln!(text, "#[Max     = {:12.3}, Total count    = {seen:12}]", ms(samples.max_ns()))?;
    Ok(text)
}
