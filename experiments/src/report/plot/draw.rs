//! Draws marks and text.

use super::{Mark, Point, Style, Trace};
use crate::text::printable;
use anyhow::Result;
use plotters::coord::Shift;
use plotters::element::DashedPathElement;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use std::ops::Range;

pub(super) type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Pixel = (i32, i32);
/// The pixels that a panel covers, across and down.
type Bounds = (Range<i32>, Range<i32>);

/// The plotting library draws on whole pixels, so a point is several of them.
const PIXELS_PER_POINT: f64 = 4.0;
pub(super) const FONT: f64 = 12.5;
const NOTE_FONT: f64 = 10.5;
const MARKER_RADIUS: f64 = 4.0;
const MARKERS_ON_A_CURVE: usize = 4;

pub(super) fn px(points: f64) -> i32 {
    (points * PIXELS_PER_POINT).round() as i32
}

pub(super) fn font(size: f64) -> TextStyle<'static> {
    // The library's sizes are line heights, 1.24 times the font's.
    ("Helvetica, Arial, sans-serif", size * PIXELS_PER_POINT * 1.24)
        .into_font()
        .color(&RGBColor(0x22, 0x22, 0x22))
}

/// The width of text in points, estimated, since the viewer chooses the font.
pub(super) fn text_width(text: &str) -> f64 {
    text.chars().count() as f64 * FONT * 0.53
}

pub(super) struct Pen<'a, 'b>(pub &'a Area<'b>);

impl Pen<'_, '_> {
    fn write(&self, text: &str, at: Pixel, style: TextStyle<'_>, anchor: HPos) -> Result<()> {
        if !text.is_empty() {
            self.0.draw_text(&printable(text), &style.pos(Pos::new(anchor, VPos::Center)), at)?;
        }
        Ok(())
    }

    pub fn text(&self, text: &str, at: Pixel, anchor: HPos) -> Result<()> {
        self.write(text, at, font(FONT), anchor)
    }

    pub fn upright_text(&self, text: &str, at: Pixel) -> Result<()> {
        self.write(text, at, font(FONT).transform(FontTransform::Rotate270), HPos::Center)
    }

    fn line(&self, path: Vec<Pixel>, style: Style, width: f64) -> Result<()> {
        let stroke = style.colour.stroke_width(px(width) as u32);
        match style.dash {
            _ if path.len() < 2 => {}
            Some((dash, gap)) => self.0.draw(&DashedPathElement::new(path, px(dash), px(gap), stroke))?,
            None => self.0.draw(&PathElement::new(path, stroke))?,
        }
        Ok(())
    }

    fn marker(&self, (x, y): Pixel, style: Style, radius: f64) -> Result<()> {
        let (corners, first) = style.marker;
        // Fewer corners need a larger radius to look as large.
        let radius = radius * (1.0 + 3.5 / f64::from(corners * corners));
        let corner = |index: u32| {
            let (sin, cos) = (first + 360.0 * f64::from(index) / f64::from(corners)).to_radians().sin_cos();
            (x + px(radius * cos), y + px(radius * sin))
        };
        let outline: Vec<Pixel> = (0..corners + 2).map(corner).collect();
        self.0
            .draw(&Polygon::new(&outline[2..], if style.hollow { WHITE } else { style.colour }.filled()))?;
        if style.hollow {
            self.line(outline, Style { dash: None, ..style }, 1.3)?;
        }
        Ok(())
    }

    /// A trace's sample in the legend.
    pub fn key(&self, trace: &Trace, (x, y): Pixel, length: i32) -> Result<()> {
        if trace.mark != Mark::Scattered {
            self.line(vec![(x, y), (x + length, y)], trace.style, 1.5)?;
        }
        if matches!(trace.mark, Mark::Joined | Mark::Scattered | Mark::Curve) {
            self.marker((x + length / 2, y), trace.style, MARKER_RADIUS)?;
        }
        Ok(())
    }

    /// Draws a panel's traces. `place` gives the pixel of a pair of values.
    pub fn traces(&self, traces: &[Trace], place: &dyn Fn(f64, f64) -> Pixel, bounds: Bounds) -> Result<()> {
        for (index, &Trace { style, mark, ref points, .. }) in traces.iter().enumerate() {
            let path: Vec<Pixel> = points.iter().map(|point| place(point.x, point.y)).collect();
            match mark {
                Mark::Joined | Mark::Scattered => {
                    if mark == Mark::Joined {
                        self.line(path.clone(), style, 1.5)?;
                    }
                    points.iter().try_for_each(|point| self.error_bars(point, style, place))?;
                    path.iter().try_for_each(|&pixel| self.marker(pixel, style, MARKER_RADIUS))?;
                }
                Mark::Curve => {
                    self.line(path.clone(), style, 1.5)?;
                    // Each curve's markers start at another place, so that they do not cover each other.
                    let step = path.len().div_ceil(MARKERS_ON_A_CURVE);
                    path.iter()
                        .skip(index * step / traces.len())
                        .step_by(step)
                        .try_for_each(|&at| self.marker(at, style, 3.2))?;
                }
                Mark::Hairline => self.line(path, style, 1.0)?,
                Mark::Level => {
                    self.line(vec![(bounds.0.start, path[0].1), (bounds.0.end, path[0].1)], style, 1.2)?
                }
                Mark::Upright => {
                    self.line(vec![(path[0].0, bounds.1.start), (path[0].0, bounds.1.end)], style, 1.2)?
                }
                Mark::Bars | Mark::Spans => self.bars(points, style, mark, place)?,
            }
        }
        self.notes(traces, place, &bounds)
    }

    fn error_bars(
        &self,
        &Point { x, y, x_margin, y_margin, .. }: &Point,
        style: Style,
        place: &dyn Fn(f64, f64) -> Pixel,
    ) -> Result<()> {
        let stroke = style.colour.mix(0.55).stroke_width(px(0.8) as u32);
        for (dx, dy) in [x_margin.map(|dx| (dx, 0.0)), y_margin.map(|dy| (0.0, dy))].into_iter().flatten() {
            self.0.draw(&PathElement::new([place(x - dx, y - dy), place(x + dx, y + dy)], stroke))?;
        }
        Ok(())
    }

    fn bars(
        &self,
        points: &[Point],
        style: Style,
        mark: Mark,
        place: &dyn Fn(f64, f64) -> Pixel,
    ) -> Result<()> {
        for point in points.iter().filter(|point| mark == Mark::Spans || point.y > 0.0) {
            let (low, high, gap) = if mark == Mark::Bars {
                (0.0, point.y, px(0.6))
            } else {
                (point.y - 0.35, point.y + 0.35, 0)
            };
            let ((left, top), (right, bottom)) =
                (place(point.x, high), place(point.x_end.unwrap_or(point.x), low));
            // However small, a bar stays visible: the rare long pause is what a reader looks for.
            let corners = [(left, top.min(bottom - px(1.5))), ((right - gap).max(left + px(0.5)), bottom)];
            self.0.draw(&Rectangle::new(corners, style.colour.filled()))?;
        }
        Ok(())
    }

    /// Writes each note at the first corner of its marker where it covers no marker and no other note.
    fn notes(&self, traces: &[Trace], place: &dyn Fn(f64, f64) -> Pixel, bounds: &Bounds) -> Result<()> {
        let points = traces
            .iter()
            .filter(|trace| matches!(trace.mark, Mark::Joined | Mark::Scattered))
            .flat_map(|trace| &trace.points);
        let (radius, half_height) = (px(MARKER_RADIUS), px(NOTE_FONT / 2.0));
        let around = |(x, y): Pixel| (x - radius..x + radius, y - radius..y + radius);
        let mut taken: Vec<Bounds> = points.clone().map(|point| around(place(point.x, point.y))).collect();
        let overlap = |a: &Range<i32>, b: &Range<i32>| a.start < b.end && b.start < a.end;
        for point in points.filter(|point| !point.note.is_empty()) {
            let ((x, y), width) = (place(point.x, point.y), px(text_width(&point.note) * NOTE_FONT / FONT));
            let corners = [(1, -1), (-1, -1), (1, 1), (-1, 1)].map(|(side, down)| {
                let (near, middle) = (x + side * (radius + px(1.0)), y + down * (half_height + px(2.0)));
                (
                    near,
                    side,
                    (
                        near.min(near + side * width)..near.max(near + side * width),
                        middle - half_height..middle + half_height,
                    ),
                )
            });
            let is_free = |(across, down): &Bounds| {
                let inside = across.start >= bounds.0.start
                    && across.end <= bounds.0.end
                    && down.end <= bounds.1.end
                    && down.start >= 0;
                inside && !taken.iter().any(|other| overlap(across, &other.0) && overlap(down, &other.1))
            };
            if let Some((near, side, spot)) = corners.into_iter().find(|corner| is_free(&corner.2)) {
                self.write(
                    &point.note,
                    (near, spot.1.start + half_height),
                    font(NOTE_FONT),
                    if side > 0 { HPos::Left } else { HPos::Right },
                )?;
                taken.push(spot);
            }
        }
        Ok(())
    }
}
