//! Crosses a plan into cells, and refuses it before any run if one of them could not start.

use super::launch::Cell;
use super::vm::Vm;
use crate::plan::{Heap, MOST_RUNS, OtherVm, Plan};
use crate::text::parse_size;
use crate::workloads::{self, Program, Workload};
use anyhow::{Context, Result, anyhow, ensure};
use gclab_core::{Registry, Runtime};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::rc::Rc;

/// A VM with one of its collectors.
struct Target<'a> {
    vm: Rc<Vm>,
    collector: String,
    collects: bool,
    options: &'a [String],
}

struct Crossing<'a> {
    plan: &'a Plan,
    registry: &'a Registry,
    /// For each list of options that has been tried, those among them that had no effect.
    tried: BTreeMap<Vec<String>, Vec<String>>,
    notes: BTreeSet<String>,
}

/// The cells of a plan, with neighbours differing in their collector.
pub fn cross(plan: &Plan, registry: &Registry) -> Result<Vec<Cell>> {
    let mut crossing = Crossing { plan, registry, tried: BTreeMap::new(), notes: BTreeSet::new() };
    let mut targets = crossing.own_targets()?;
    for vm in &plan.vms {
        targets.extend(crossing.other_targets(vm).map_err(|error| plan.blame(&vm.name, error))?);
    }
    let factors = [
        targets.len(),
        plan.workloads.len(),
        plan.heaps.len(),
        plan.variants.len(),
        (plan.runs + plan.warmup) as usize,
    ];
    let runs = factors.into_iter().fold(1, usize::saturating_mul);
    ensure!(runs <= MOST_RUNS, "the plan has {runs} runs, and the limit is {MOST_RUNS}");

    let (mut cells, mut seen) = (Vec::new(), BTreeSet::new());
    for workload in &plan.workloads {
        let java_arguments = java_arguments(workload).map_err(|error| plan.blame(&workload.name, error))?;
        let able: Vec<_> =
            targets.iter().filter(|target| target.vm.is_gclab() || workload.is_java()).collect();
        if able.is_empty() {
            return Err(plan.blame(
                &workload.name,
                anyhow!("no VM and collector of the plan can run {}", workload.name),
            ));
        }
        let workload = Rc::new(workload.clone());
        for &heap in &plan.heaps {
            for (variant, target) in
                plan.variants.iter().flat_map(|variant| able.iter().map(move |target| (variant, target)))
            {
                let cell = Cell {
                    vm: target.vm.clone(),
                    collector: target.collector.clone(),
                    workload: workload.clone(),
                    java_arguments: java_arguments.clone(),
                    heap,
                    heap_bytes: None,
                    options: [&plan.options, &workload.options, target.options, variant].concat(),
                    directory: Rc::<Path>::from(&*plan.directory),
                };
                let cell = crossing.check(crossing.size(cell, target.collects)?)?;
                // An option without effect, or a heap that Epsilon does not use, can make two cells alike.
                if seen.insert(cell.setup()) {
                    cells.push(cell);
                }
            }
        }
    }
    crossing.notes.iter().for_each(|note| eprintln!("gclab: note: {note}"));
    Ok(cells)
}

fn java_arguments(workload: &Workload) -> Result<Option<Rc<[String]>>> {
    Ok(match &workload.program {
        _ if !workload.is_java() => None,
        Program::Builtin(builtin, params) => Some(workloads::java::arguments(builtin, params)?.into()),
        Program::Java(arguments) => Some(arguments[..].into()),
    })
}

fn max_heap_of(option: &str) -> Option<&str> {
    option.strip_prefix("-Xmx").or(option.strip_prefix("-XX:MaxHeapSize="))
}

/// Whether an option is one of HotSpot's or gclab's ways to choose a collector.
pub fn selects_collector(option: &str) -> bool {
    let is_switch = option.starts_with("-XX:+Use") || option.starts_with("-XX:-Use");
    option.starts_with("-XX:Collector=")
        || is_switch && option.ends_with("GC") && !option.ends_with("SystemGC")
}

impl<'a> Crossing<'a> {
    fn own_targets(&self) -> Result<Vec<Target<'a>>> {
        let vm = Rc::new(Vm::gclab()?);
        let target = |name: &String| {
            let spec = self.registry.find(name).map_err(|error| self.plan.blame(name, error))?;
            let collects =
                Runtime::builder(spec, &self.registry.options().with(["-Xmx64m"])?).build()?.collects();
            Ok(Target { vm: vm.clone(), collector: spec.name.to_owned(), collects, options: &[] })
        };
        self.plan.collectors.iter().map(target).collect()
    }

    fn other_targets(&mut self, other: &'a OtherVm) -> Result<Vec<Target<'a>>> {
        ensure!(
            self.plan.workloads.iter().any(Workload::is_java),
            "{} runs only Java workloads, and the plan has none",
            other.name
        );
        let (vm, mut targets) = (Rc::new(Vm::other(&other.name, &other.java)?), Vec::new());
        for collector in other.collectors.as_ref().unwrap_or(&self.plan.collectors) {
            match vm.collector_options(collector).and_then(|options| vm.starts_with(&options)) {
                Ok(_) => {
                    let collects = collector != "epsilon";
                    targets.push(Target {
                        vm: vm.clone(),
                        collector: collector.clone(),
                        collects,
                        options: &other.options,
                    });
                }
                Err(error) if other.collectors.is_some() => {
                    return Err(error.context(format!("cannot use {collector}")));
                }
                Err(_) => {
                    self.notes.insert(format!("{} has no {collector}, so that is left out", other.name));
                }
            }
        }
        ensure!(
            !targets.is_empty(),
            "{} has none of the plan's collectors; give it `collectors` of its own",
            other.name
        );
        Ok(targets)
    }

    /// Settles a cell's heap, as far as that is possible before the minimum is known.
    fn size(&self, mut cell: Cell, collects: bool) -> Result<Cell> {
        if let Some(option) = cell.options.iter().rfind(|option| max_heap_of(option).is_some()) {
            let given = max_heap_of(option).unwrap_or_default();
            let heap = match cell.heap {
                Heap::Usual => parse_size(given).and_then(|_| given.parse()),
                other => Err(anyhow!("{option} conflicts with the heap {other}; give only one of them")),
            };
            cell.heap = heap.map_err(|error| self.plan.blame(option, error))?;
            cell.options.retain(|option| max_heap_of(option).is_none());
        }
        cell.heap = match cell.heap {
            Heap::Usual | Heap::Times(_) | Heap::Minimum if !collects => Heap::AsNeeded,
            Heap::Usual => cell.workload.usual_heap().map_or(Heap::Usual, Heap::Bytes),
            heap => heap,
        };
        cell.heap_bytes = if let Heap::Bytes(bytes) = cell.heap { Some(bytes) } else { None };
        Ok(cell)
    }

    /// Tries a cell's options on its VM, and drops those that have no effect there.
    fn check(&mut self, mut cell: Cell) -> Result<Cell> {
        if let Some(option) = cell.options.iter().find(|option| selects_collector(option)) {
            let advice =
                anyhow!("{option} chooses a collector; do that with --gc, or with `collectors` in a plan");
            return Err(self.plan.blame(option, advice));
        }
        let options = cell.vm_options()?;
        let key = [&[cell.vm.name.clone(), cell.workload.is_java().to_string()], &options[..]].concat();
        if !self.tried.contains_key(&key) {
            let unread = self.try_options(&cell, &options).map_err(|error| {
                // Any option that fails by itself is the culprit; otherwise it is the heap.
                let alone = |option: &&String| {
                    let options = [
                        &cell.vm.collector_options(&cell.collector).unwrap_or_default()[..],
                        &[(*option).clone()],
                    ]
                    .concat();
                    self.try_options(&cell, &options).is_err()
                };
                self.plan.blame(cell.options.iter().find(alone).unwrap_or(&cell.heap.to_string()), error)
            })?;
            self.tried.insert(key.clone(), unread);
        }
        for option in cell.options.extract_if(.., |option| self.tried[&key].contains(option)) {
            let name = option.split('=').next().unwrap_or_default();
            self.notes
                .insert(format!("{name} has no effect under {}, which runs without it", cell.collector));
        }
        Ok(cell)
    }

    /// Starts the cell's VM without a program, and returns the options that had no effect.
    fn try_options(&self, cell: &Cell, arguments: &[String]) -> Result<Vec<String>> {
        if !cell.vm.is_gclab() {
            return cell.vm.starts_with(arguments).map(|_| Vec::new());
        }
        if cell.workload.is_java() {
            // The program's own arguments may name files relative to the plan, so a stand-in takes their place.
            let jdk =
                cell.java_arguments.iter().flat_map(|words| words.windows(2)).find(|pair| pair[0] == "--jdk");
            let jdk = jdk.into_iter().flat_map(|pair| ["--jdk".into(), cell.directory.join(&pair[1]).into()]);
            gclab_jvm::validate(
                self.registry,
                jdk.chain(arguments.iter().map(Into::into)).chain(["Main".into()]).collect(),
            )?;
        } else {
            self.registry.options().with(arguments)?;
        }
        // The trial heap takes only the runtime's own options, and must not start a log.
        let for_the_heap = |argument: &&String| {
            let logs = argument.starts_with("-Xlog")
                || argument.starts_with("-verbose")
                || argument.starts_with("-XX:+Print");
            !logs && matches!(self.registry.options().accept(argument), Ok(true))
        };
        let options = self.registry.options().with(arguments.iter().filter(for_the_heap))?;
        let spec = self.registry.select(&options)?;
        Runtime::builder(spec, &options).build().with_context(|| format!("{} cannot start", spec.name))?;
        Ok(options.unread().into_iter().map(String::from).collect())
    }
}
