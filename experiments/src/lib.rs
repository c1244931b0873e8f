//! The gclab command: workloads, sweeps, statistics and reports.
