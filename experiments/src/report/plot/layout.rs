//! Lays a figure out: a grid of panels, the axis titles, and the legend below.

use super::draw::{self, Area, FONT, Pen, px};
use super::scale::Fitted;
use super::{Figure, Mark, Panel, Scale, Trace};
use anyhow::Result;
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

/// Lengths are in points, at the size at which a single panel fills a page's column.
const COLUMN_WIDTH: f64 = 560.0;
const SINGLE_HEIGHT: f64 = 330.0;
const SMALL_HEIGHT: f64 = 150.0;
const LANE_HEIGHT: f64 = 16.0;
const AXIS_TITLE: f64 = 22.0;
const LINE: f64 = 18.0;
const TICK_LABELS: f64 = 22.0;
const LEGEND_KEY: f64 = 40.0;

impl Figure {
    /// The figure as a standalone SVG document. It has no title, since a paper gives it a caption.
    pub(in crate::report) fn to_svg(&self) -> Result<String> {
        let has_lanes = self.panels.iter().any(|panel| panel.y_scale.is_some());
        let columns = match self.panels.len() {
            1 => 1,
            2 | 4 => 2,
            _ => {
                if has_lanes {
                    2
                } else {
                    3
                }
            }
        };
        let width = if self.is_wide() { 2.0 * COLUMN_WIDTH } else { COLUMN_WIDTH };
        let rows: Vec<(&[Panel], f64)> =
            self.panels.chunks(columns).map(|row| (row, self.row_height(row))).collect();
        let panels_height: f64 = rows.iter().map(|row| row.1).sum();
        let legend = self.legend();
        let entry_width =
            legend.iter().map(|trace| draw::text_width(&trace.label) + LEGEND_KEY + 10.0).fold(1.0, f64::max);
        let legend_columns = (((width - 20.0) / entry_width) as usize).clamp(1, legend.len().max(1));
        let legend_rows = legend.len().div_ceil(legend_columns);
        let height = panels_height + AXIS_TITLE + legend_rows as f64 * LINE + 8.0;

        let mut svg = String::new();
        {
            let root =
                SVGBackend::with_string(&mut svg, (px(width) as u32, px(height) as u32)).into_drawing_area();
            root.fill(&WHITE)?;
            let pen = Pen(&root);
            let left = if has_lanes { 0.0 } else { AXIS_TITLE };
            let (panel_width, mut top) = ((width - left) / columns as f64, 0.0);
            let (x, y) = (
                self.fit_x(if columns > 2 { 6 } else { 9 }),
                self.fit_y(&self.y.scale, if self.is_wide() { 5 } else { 9 }),
            );
            for (row, row_height) in rows {
                for (column, panel) in row.iter().enumerate() {
                    let corner = (px(left + column as f64 * panel_width), px(top));
                    let area = root.clone().shrink(corner, (px(panel_width), px(row_height)));
                    let lanes = panel.y_scale.as_ref().map(|scale| self.fit_y(scale, 0));
                    self.panel(&pen, &area, panel, &x, lanes.as_ref().unwrap_or(&y))?;
                }
                top += row_height;
            }
            pen.text(
                &self.x.title,
                (px(width / 2.0 + AXIS_TITLE), px(panels_height + AXIS_TITLE / 2.0 - 2.0)),
                HPos::Center,
            )?;
            if !has_lanes {
                pen.upright_text(
                    &self.y.title,
                    (px(AXIS_TITLE / 2.0), px((panels_height - TICK_LABELS / 2.0) / 2.0)),
                )?;
            }
            let legend_left = ((width - legend_columns as f64 * entry_width) / 2.0).max(0.0) + 10.0;
            for (index, trace) in legend.iter().enumerate() {
                let left = legend_left + (index / legend_rows) as f64 * entry_width;
                let middle =
                    px(panels_height + AXIS_TITLE + 4.0 + ((index % legend_rows) as f64 + 0.5) * LINE);
                pen.key(trace, (px(left), middle), px(LEGEND_KEY - 8.0))?;
                pen.text(&trace.label, (px(left + LEGEND_KEY), middle), HPos::Left)?;
            }
            root.present()?;
        }
        // The drawing is made on a finer grid than its natural size, which the view box allows for.
        let drawn = format!("width=\"{}\" height=\"{}\"", px(width), px(height));
        Ok(svg.replacen(&drawn, &format!("width=\"{width}\" height=\"{height}\""), 1))
    }

    fn row_height(&self, row: &[Panel]) -> f64 {
        let height = |panel: &Panel| match &panel.y_scale {
            Some(Scale::Names(lanes)) => lanes.len().max(3) as f64 * LANE_HEIGHT + LINE + TICK_LABELS + 10.0,
            _ if self.is_wide() => SMALL_HEIGHT,
            _ => SINGLE_HEIGHT,
        };
        row.iter().map(height).fold(0.0, f64::max)
    }

    /// Panels with titles need no legend.
    fn legend(&self) -> Vec<&Trace> {
        self.panels.iter().filter(|panel| panel.title.is_empty()).flat_map(|panel| &panel.traces).collect()
    }

    fn traces(&self, but: Mark) -> impl Iterator<Item = &Trace> {
        self.panels.iter().flat_map(|panel| &panel.traces).filter(move |trace| trace.mark != but)
    }

    fn fit_x(&self, most_ticks: usize) -> Fitted {
        let points = self.traces(Mark::Level).flat_map(|trace| &trace.points);
        self.x.scale.fit(points.flat_map(|p| reach(p.x, p.x_margin).into_iter().chain(p.x_end)), most_ticks)
    }

    fn fit_y(&self, scale: &Scale, most_ticks: usize) -> Fitted {
        scale.fit(
            self.traces(Mark::Upright).flat_map(|trace| &trace.points).flat_map(|p| reach(p.y, p.y_margin)),
            most_ticks,
        )
    }

    fn panel(&self, pen: &Pen<'_, '_>, area: &Area<'_>, panel: &Panel, x: &Fitted, y: &Fitted) -> Result<()> {
        // Lanes' names are given the same room in every panel, so that their time axes line up.
        let lanes = self.panels.iter().filter_map(|panel| {
            if let Some(Scale::Names(names)) = &panel.y_scale { Some(names) } else { None }
        });
        let label_width = y
            .ticks
            .iter()
            .map(|tick| &tick.1)
            .chain(lanes.flatten())
            .map(|label| draw::text_width(label))
            .fold(16.0, f64::max);
        let mut chart = ChartBuilder::on(area)
            .margin_top(px(if panel.title.is_empty() { 8.0 } else { LINE + 4.0 }))
            .margin_right(px(right_margin(x)))
            .x_label_area_size(px(TICK_LABELS))
            .y_label_area_size(px((label_width + 12.0).min(COLUMN_WIDTH / 2.0)))
            .build_cartesian_2d(x.clone(), y.clone())?;
        chart
            .configure_mesh()
            .bold_line_style(RGBColor(0xe6, 0xe6, 0xe6).stroke_width(px(0.7) as u32))
            .axis_style(RGBColor(0x44, 0x44, 0x44).stroke_width(px(0.7) as u32))
            .set_all_tick_mark_size(px(3.0))
            .label_style(draw::font(FONT - 1.0))
            .draw()?;
        let (across, down) = chart.plotting_area().get_pixel_range();
        pen.text(&panel.title, (across.start, down.start - px(LINE / 2.0 + 1.0)), HPos::Left)?;
        let y_scale = panel.y_scale.as_ref().unwrap_or(&self.y.scale);
        let place = |x: f64, y: f64| chart.backend_coord(&(self.x.scale.position(x), y_scale.position(y)));
        pen.traces(&panel.traces, &place, (across, down))
    }
}

/// The last label is centred on its tick, which may be at the very end of the axis.
fn right_margin(x: &Fitted) -> f64 {
    x.ticks.last().map_or(0.0, |tick| 0.6 * draw::text_width(&tick.1)).max(14.0)
}

/// The values that an axis must reach for a point. An interval as wide as its mean would squeeze all
/// else, so it is cut off at the edge instead.
fn reach(value: f64, margin: Option<f64>) -> [f64; 2] {
    let margin = margin.unwrap_or(0.0).min(value.abs() / 2.0);
    [value - margin, value + margin]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_label_at_the_end_of_an_axis_has_room() {
        let x = Scale::FromZero.fit([0.01524].into_iter(), 9);
        assert_eq!(x.ticks.last().unwrap().1, "0.016");
        assert!(right_margin(&x) > draw::text_width("0.016") / 2.0 + 2.0);
    }
}
