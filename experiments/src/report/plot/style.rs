//! A collector has one colour in every plot. Markers and dashes repeat the distinction without colour.

use crate::report::groups::Group;
use plotters::style::RGBColor;
use std::collections::BTreeMap;

/// Okabe and Ito's colours for the colour-blind, and Paul Tol's muted ones beyond those.
const COLLECTORS: [(&str, RGBColor); 18] = [
    ("serial", RGBColor(0xe6, 0x9f, 0x00)),
    ("parnew", RGBColor(0x56, 0xb4, 0xe9)),
    ("parallel", RGBColor(0x00, 0x9e, 0x73)),
    ("cms", RGBColor(0xcc, 0x79, 0xa7)),
    ("g1", RGBColor(0x00, 0x72, 0xb2)),
    ("epsilon", RGBColor(0x33, 0x33, 0x33)),
    ("serial-cms", RGBColor(0x88, 0x22, 0x55)),
    ("scavenge-serial-old", RGBColor(0x99, 0x99, 0x33)),
    ("shenandoah", RGBColor(0xd5, 0x5e, 0x00)),
    ("zgc", RGBColor(0x33, 0x22, 0x88)),
    ("hush", RGBColor(0xee, 0x33, 0x77)),
    ("semispace", RGBColor(0x88, 0xcc, 0xee)),
    ("mark-sweep", RGBColor(0xcc, 0x66, 0x77)),
    ("mark-compact", RGBColor(0xbb, 0xaa, 0x55)),
    ("immix", RGBColor(0x22, 0x55, 0x22)),
    ("sticky-immix", RGBColor(0x66, 0x99, 0xcc)),
    ("gen-immix", RGBColor(0x99, 0x44, 0x55)),
    ("lxr", RGBColor(0x77, 0x77, 0x77)),
];
const OTHERS: [RGBColor; 4] = [
    RGBColor(0x66, 0x11, 0x00),
    RGBColor(0x11, 0x77, 0x33),
    RGBColor(0xaa, 0x44, 0x99),
    RGBColor(0x44, 0xaa, 0x99),
];

/// Lengths of a dash and its gap, in points.
const DASHES: [Option<(f64, f64)>; 6] =
    [None, Some((7.0, 4.0)), Some((2.0, 3.0)), Some((14.0, 4.0)), Some((4.0, 7.0)), Some((2.0, 8.0))];

/// Markers as regular polygons: their corners, and the angle of the first in degrees.
const MARKERS: [(u32, f64); 6] = [(16, 0.0), (4, 45.0), (3, -90.0), (4, 0.0), (3, 90.0), (5, -90.0)];

#[derive(Clone, Copy, PartialEq)]
pub(in crate::report) struct Style {
    pub(super) colour: RGBColor,
    pub(super) marker: (u32, f64),
    pub(super) dash: Option<(f64, f64)>,
    /// Other VMs have hollow markers.
    pub(super) hollow: bool,
}

impl Style {
    /// For lines that are no measurement.
    pub const GUIDE: Self =
        Self { colour: RGBColor(0x60, 0x60, 0x60), marker: MARKERS[0], dash: DASHES[1], hollow: false };
}

/// Hands out the styles of one figure, so that traces of the same collector differ.
#[derive(Default)]
pub(in crate::report) struct Styles(BTreeMap<String, usize>);

impl Styles {
    /// The style of the next trace of this group's collector.
    pub fn next(&mut self, group: &Group<'_>) -> Style {
        let collector = &group.setup.collector;
        let variant = *self.0.entry(collector.clone()).and_modify(|count| *count += 1).or_default();
        let hash = xxhash_rust::xxh3::xxh3_64(collector.as_bytes()) as u16 as usize;
        let known = COLLECTORS.iter().position(|(name, _)| name == collector);
        let hollow = !group.is_gclab() && group.runs[0].machine.is_some();
        // The same collector on another VM keeps its marker, which being hollow already sets apart.
        let turn = if hollow && variant == 1 && group.varied.is_empty() { 0 } else { variant };
        Style {
            colour: known.map_or(OTHERS[hash % OTHERS.len()], |index| COLLECTORS[index].1),
            marker: MARKERS[(known.unwrap_or(hash) + turn) % MARKERS.len()],
            dash: DASHES[variant % DASHES.len()],
            hollow,
        }
    }
}
