//! What tools that were written for HotSpot's log depend on, checked under every collector while its own
//! threads run.
//!
//! GCToolKit completes a pause, or a phase of CMS, at the `gc+cpu` line with its number. GCViewer takes each
//! `gc` line between a pause's first and last lines for a detail of that pause, and "Allocation Stall" for a
//! pause of its own.

use gclab_core::*;

struct Line {
    uptime_ns: u64,
    tags: String,
    id: Option<u64>,
    text: String,
}

impl Line {
    fn parse(line: &str) -> Self {
        let (uptime, rest) = line[1..].split_once("ns").unwrap();
        let (tags, text) = rest.split_once('[').unwrap().1.split_once("] ").unwrap();
        let numbered = text.strip_prefix("GC(").and_then(|text| text.split_once(") "));
        Self {
            uptime_ns: uptime.parse().unwrap(),
            tags: tags.trim_end().to_owned(),
            id: numbered.map(|(id, _)| id.parse().unwrap()),
            text: numbered.map_or(text, |(_, text)| text).to_owned(),
        }
    }

    fn ends(&self, what: &str) -> bool {
        // ZGC's pauses are phases, after the letter of their generation.
        let text = match self.text.split_once(": ") {
            Some(("y" | "Y" | "O", text)) if self.tags == "gc,phases" => text,
            _ if self.tags == "gc" => &self.text,
            _ => return false,
        };
        self.id.is_some() && text.starts_with(what) && text.ends_with("ms")
    }
}

/// Keeps replacing the objects of a table that fills a good part of the heap, and interrupts some cycles.
fn churn(runtime: &Runtime) {
    let mut mutator = runtime.attach();
    let node = runtime.define(&Shape::record("Node", 1, 30)).unwrap();
    let table: Vec<_> = (0..9000).map(|_| mutator.allocate(node).unwrap()).collect();
    for index in 0..150_000 {
        let new = mutator.allocate(node).unwrap();
        mutator.set(&table[index * 7919 % table.len()], mutator.get(&new));
        if index % 50_000 == 49_999 {
            mutator.collect(Goal::Cycle);
            mutator.collect(Goal::Full);
        }
    }
    mutator.stop_the_world("Inspect", |_| ());
}

fn log_of(spec: &CollectorSpec) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    let log = format!("-Xlog:gc*:{}:uptimenanos,tags:filecount=0", file.path().display());
    let runtime = Runtime::new(spec, &["-Xms12m", "-Xmx12m", &log]).unwrap();
    std::thread::scope(|scope| {
        scope.spawn(|| churn(&runtime));
        scope.spawn(|| churn(&runtime));
    });
    drop(runtime);
    std::fs::read_to_string(file.path()).unwrap()
}

/// Checks the lines from a pause's start to its end.
fn check_block(block: &[Line], names_causes: bool) -> Result<(), String> {
    let start = &block[0];
    let length = block.iter().position(|line| line.ends("Pause ")).ok_or("a pause has no end")?;
    if !block[length].text.starts_with(&start.text) {
        return Err("a pause ends under another name".to_owned());
    }
    let intrudes = |line: &&Line| line.id != start.id || line.text.starts_with("Concurrent ");
    if let Some(line) = block[..=length].iter().find(intrudes) {
        return Err(format!("`{}` is inside a pause", line.text));
    }
    let is_of_cycle = ["Pause Initial Mark", "Pause Remark", "Pause Cleanup"]
        .iter()
        .any(|name| start.text.starts_with(name));
    if names_causes && is_of_cycle == start.text.ends_with(')') {
        return Err("HotSpot gives a cause for young and full pauses, and for no others".to_owned());
    }
    Ok(())
}

fn check(lines: &[Line], collector: &str) -> Result<(), (usize, String)> {
    let (is_cms, is_shenandoah) = (collector.ends_with("cms"), collector == "shenandoah");
    let has_allocation_stalls = matches!(collector, "zgc" | "hush");
    let mut open_phase = None;
    for (index, line) in lines.iter().enumerate() {
        let fail = |why: &str| Err((index, why.to_owned()));
        if line.tags == "gc,start" {
            check_block(&lines[index..], !is_shenandoah && !has_allocation_stalls)
                .map_err(|why| (index, why))?;
        }
        if index > 0 && line.uptime_ns < lines[index - 1].uptime_ns {
            return fail("time runs back");
        }
        if line.text.starts_with("Allocation Stall") && !has_allocation_stalls {
            return fail("a stall would be counted as a pause");
        }
        // Another thread's stall can come between a phase and its time, and both tools pass over it.
        let next = lines[index + 1..].iter().find(|next| !next.text.starts_with("Mutator Stall"));
        let has_cpu_line = next.is_some_and(|next| next.tags == "gc,cpu" && next.id == line.id);
        if has_cpu_line != (line.ends("Pause ") || is_cms && line.ends("Concurrent ")) && line.id.is_some() {
            return fail("a `gc+cpu` line follows each pause and each phase of CMS, and nothing else");
        }
        if line.text.starts_with("Trigger: ")
            && !next.is_some_and(|next| next.text.starts_with("Pause Init Mark"))
        {
            return fail("a trigger comes just before its cycle");
        }
        // Shenandoah's phases have one line each.
        if line.tags == "gc" && line.text.starts_with("Concurrent ") && !is_shenandoah {
            if open_phase.is_some() != line.ends("Concurrent ") {
                return fail("phases start and end in turn");
            }
            open_phase = line.id.filter(|_| open_phase.is_none());
        }
        if line.text == "Pause Remark" && collector != "lxr" && open_phase != line.id.filter(|_| !is_cms) {
            return fail("a remark comes between the phases of CMS, and inside the cycle of G1");
        }
    }
    Ok(())
}

#[test]
fn every_collector_writes_its_lines_in_hotspots_order() {
    for spec in gclab_collectors::registry().specs().iter().filter(|spec| spec.name != "epsilon") {
        let text = log_of(spec);
        let lines: Vec<_> = text.lines().map(Line::parse).collect();
        assert!(lines[0].text.starts_with("Using ") && lines[1].text.starts_with("Version: "), "{text}");
        if let Err((index, why)) = check(&lines, spec.name) {
            let around: Vec<_> = text.lines().skip(index.saturating_sub(15)).take(30).collect();
            panic!("{}: {why}, at `{}` in\n{}", spec.name, lines[index].text, around.join("\n"));
        }
        let usual: &[_] = match spec.name {
            "shenandoah" => {
                &["Trigger: ", "Pause Init Mark", "Pause Final Mark", "Concurrent cleanup", "Pause Full"]
            }
            "zgc" => {
                &["Major Collection (", "O: Pause Mark Start", "O: Concurrent Mark", "O: Pause Mark End"]
            }
            "hush" => &["Major Collection (", "Pause Init Mark", "Concurrent Mark", "Pause Final Mark"],
            _ if spec.groups.contains(&"research") => &["Pause Full"],
            _ => &["Pause Young", "Pause Full", "Phase 4: Move objects"],
        };
        for wanted in usual.iter().chain(&["Pause Safepoint (Inspect) "]) {
            assert!(lines.iter().any(|line| line.text.starts_with(wanted)), "{}: no {wanted}", spec.name);
        }
    }
}
