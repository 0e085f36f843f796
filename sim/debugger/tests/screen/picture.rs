//! The README's picture, made from the cells of a real screen.

use std::fmt::Write;

use ratatui::buffer::{Buffer, Cell};
use ratatui::style::{Color, Modifier};

use crate::{Program, TO_LAST_STORE, expect_file};

const CELL_WIDTH: usize = 9;
const CELL_HEIGHT: usize = 18;
const BASELINE: usize = 14;
const BORDER: usize = 10;
const BACKGROUND: &str = "#16181d";

fn ink(cell: &Cell) -> &'static str {
    match cell.fg {
        Color::Red => "#ff7b72",
        Color::Green => "#7ee787",
        Color::Yellow => "#f2cc60",
        Color::Blue => "#79b8ff",
        Color::Magenta => "#d2a8ff",
        Color::Cyan => "#6fd6e0",
        _ if cell.modifier.contains(Modifier::DIM) => "#7d8590",
        _ => "#d8dee6",
    }
}

/// Cells of one style. Fonts differ in width, so each word is put in its place, and rules are drawn as lines.
fn draw_run(svg: &mut String, cells: &[Cell], mut x: usize, y: usize) {
    let has = |modifier| cells[0].modifier.contains(modifier);
    let mut fill = ink(&cells[0]);
    if has(Modifier::REVERSED) {
        let width = cells.len() * CELL_WIDTH;
        _ = write!(svg, r#"<rect x="{x}" y="{y}" width="{width}" height="{CELL_HEIGHT}" fill="{fill}"/>"#);
        fill = BACKGROUND;
    }
    let weight = if has(Modifier::BOLD) { r#" font-weight="bold""# } else { "" };
    let slant = if has(Modifier::ITALIC) { r#" font-style="italic""# } else { "" };
    let is_letter = |cell: &Cell| cell.symbol().bytes().all(|byte| byte.is_ascii_graphic());
    let is_joined = |one: &Cell, other: &Cell| {
        (is_letter(one) && is_letter(other)) || (one.symbol() == "─" && other.symbol() == "─")
    };
    for word in cells.chunk_by(is_joined) {
        let (width, centre, middle) = (word.len() * CELL_WIDTH, x + CELL_WIDTH / 2, y + CELL_HEIGHT / 2);
        let mut rule = |path: String| write!(svg, r#"<path d="{path}" stroke="{fill}"/>"#);
        _ = match word[0].symbol() {
            " " => Ok(()),
            "─" => rule(format!("M{x} {middle}.5h{width}")),
            "│" => rule(format!("M{centre}.5 {y}v{CELL_HEIGHT}")),
            "┬" => rule(format!("M{x} {middle}.5h{width}M{centre}.5 {middle}V{}", y + CELL_HEIGHT)),
            _ => {
                let text: String = word.iter().map(Cell::symbol).collect();
                let (text, y) =
                    (text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"), y + BASELINE);
                write!(
                    svg,
                    r#"<text x="{x}" y="{y}" textLength="{width}" fill="{fill}"{weight}{slant}>{text}</text>"#
                )
            }
        };
        x += width;
    }
}

fn picture(buffer: &Buffer) -> String {
    let columns = usize::from(buffer.area.width);
    let (width, height) =
        (columns * CELL_WIDTH + 2 * BORDER, usize::from(buffer.area.height) * CELL_HEIGHT + 2 * BORDER);
    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\" \
         font-family=\"DejaVu Sans Mono, Menlo, Consolas, monospace\" font-size=\"15\">\n\
         <rect width=\"{width}\" height=\"{height}\" rx=\"6\" fill=\"{BACKGROUND}\"/>\n"
    );
    for (number, row) in buffer.content.chunks(columns).enumerate() {
        let mut x = BORDER;
        for run in row.chunk_by(|one, other| one.style() == other.style()) {
            draw_run(&mut svg, run, x, BORDER + number * CELL_HEIGHT);
            x += run.len() * CELL_WIDTH;
        }
        svg.push('\n');
    }
    svg + "</svg>\n"
}

#[test]
fn the_readme_has_the_present_screen() {
    let program = Program::copy();
    let mut user = program.open(136, 38);
    user.types(TO_LAST_STORE);
    expect_file("../../docs/debugger.svg", &picture(user.buffer()));
}
