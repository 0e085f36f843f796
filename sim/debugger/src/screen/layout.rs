//! Which panes show, and where.

use ratatui::layout::Rect;

use super::panes::Pane;

/// From this width, the belt stands beside the source and the conAsm.
const WIDE: u16 = 150;
/// From this height, there are two rows of panes below those.
const TALL: u16 = 32;
const NARROWEST_PANE: u16 = 39;
/// A row of panes gives up no more of its height to the belt than leaves it this.
const LOWEST_ROW: usize = 4;

/// Takes up to so many rows off the top of an area.
pub fn take_top(area: &mut Rect, rows: usize) -> Rect {
    let height = rows.min(area.height.into()) as u16;
    let taken = Rect { height, ..*area };
    (area.y, area.height) = (area.y + height, area.height - height);
    taken
}

pub fn take_bottom(area: &mut Rect, rows: usize) -> Rect {
    let height = rows.min(area.height.into()) as u16;
    area.height -= height;
    Rect { y: area.bottom(), height, ..*area }
}

/// Its share of a row's width.
fn weight(pane: Pane) -> usize {
    match pane {
        Pane::Source => 16,
        Pane::Code => 20,
        Pane::Belt => 17,
        _ => 14,
    }
}

/// Row by row. `tab` is among them.
pub fn rows(area: Rect, tab: Pane) -> Vec<Vec<Pane>> {
    let across = usize::from(area.width / NARROWEST_PANE).clamp(2, 4);
    let mut top = vec![Pane::Source, Pane::Code];
    let mut below = Vec::new();
    if area.width >= WIDE { &mut top } else { &mut below }.push(Pane::Belt);
    let room = across * if area.height >= TALL { 2 } else { 1 } - below.len();
    let mut tabs: Vec<_> = Pane::TABS.iter().copied().take(room).collect();
    if !tabs.contains(&tab) {
        tabs[room - 1] = tab;
    }
    tabs.sort();
    below.extend(tabs);
    let last = below.split_off(if area.height >= TALL { below.len() / 2 } else { below.len() });
    [top, below, last].into_iter().filter(|row| !row.is_empty()).collect()
}

/// A column is left free between panes, for a rule. The belt's row is at least `belt_height` high if the others can
/// spare that.
pub fn place(rows: &[Vec<Pane>], mut area: Rect, belt_height: usize) -> Vec<(Pane, Rect)> {
    let height = usize::from(area.height);
    let is_belt_below = rows.get(1).is_some_and(|row| row.contains(&Pane::Belt));
    let percentages: &[usize] = match (rows.len(), is_belt_below) {
        (2, true) => &[50],
        (2, false) => &[62],
        (3, true) => &[40, 36],
        (3, false) => &[52, 26],
        _ => &[],
    };
    let mut heights: Vec<_> = percentages.iter().map(|share| height * share / 100).collect();
    heights.push(height - heights.iter().sum::<usize>());
    let (belt, other) = if is_belt_below { (1, 0) } else { (0, 1) };
    if heights.len() > 1 {
        let given = belt_height.saturating_sub(heights[belt]).min(heights[other].saturating_sub(LOWEST_ROW));
        heights[belt] += given;
        heights[other] -= given;
    }
    let mut placed = Vec::new();
    for (panes, height) in rows.iter().zip(heights) {
        let row = take_top(&mut area, height);
        let total: usize = panes.iter().map(|&pane| weight(pane)).sum();
        let edge = |weight| row.x + ((usize::from(row.width) + 1) * weight / total) as u16;
        let mut before = 0;
        for &pane in panes {
            let (x, next) = (edge(before), edge(before + weight(pane)));
            placed.push((pane, Rect { x, width: (next - x).saturating_sub(1), ..row }));
            before += weight(pane);
        }
    }
    placed
}
