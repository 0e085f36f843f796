//! The source file of the chosen activation.

use std::rc::Rc;
use std::sync::Arc;

use millsim_host::Ending;
use ratatui::text::Line;

use super::{Pane, Places, Room, Scene, Sheet};
use crate::format::file_name;
use crate::screen::canvas::span;
use crate::screen::look;
use crate::stops::StopId;

struct Page {
    file: Arc<str>,
    lines: Rc<[String]>,
    /// An index into `lines`.
    cursor: usize,
}

fn page(scene: &Scene, places: &mut Places) -> Option<Page> {
    // `made` can stop at an op that has no line, such as a constant.
    let listing = scene.session.listing();
    let near = || listing.location(listing.nearest_op(scene.cursor)?).line;
    let (file, home) =
        places.listed.clone().or_else(|| scene.activation.location.line.clone()).or_else(near)?;
    let lines = scene.session.sources.lines(&file)?;
    let cursor = places[Pane::Source].cursor((home as usize).saturating_sub(1), lines.len());
    Some(Page { file, lines, cursor })
}

/// The line and the number of each breakpoint in a file.
fn breakpoints(scene: &Scene, file: &str) -> Vec<(u32, u32)> {
    let lines = scene.session.breakpoints().filter_map(|(number, _, locations)| {
        // An inlined op is at several lines, and the breakpoint is at the one that it was set at.
        let subject = &scene.session.stops.all()[&StopId(number)].subject;
        let mut lines = locations.iter().filter_map(|location| location.line.as_ref());
        let named = lines.clone().find(|(_, line)| subject.ends_with(&format!(":{line}")));
        named.or_else(|| lines.next()).filter(|(own, _)| &**own == file).map(|&(_, line)| (line, number))
    });
    lines.collect()
}

/// The cursor's place as `break` takes it, and the breakpoints that are there.
pub fn breakpoint_place(scene: &Scene, places: &mut Places) -> Option<(String, Vec<u32>)> {
    let Page { file, cursor, .. } = page(scene, places)?;
    // On a line with no code, `break` takes the next that has some.
    let line = cursor as u32 + 1;
    let taken = scene.session.listing().line_sites(&file, line).map_or(line, |(_, line)| line);
    let here = breakpoints(scene, &file).into_iter().filter(|&(own, _)| own == line || own == taken);
    let mut numbers: Vec<_> = here.map(|(_, number)| number).collect();
    numbers.dedup();
    Some((format!("{file}:{line}"), numbers))
}

pub(super) fn sheet(scene: &Scene, places: &mut Places, room: Room) -> Sheet {
    let location = &scene.activation.location;
    let Some(Page { file, lines, cursor }) = page(scene, places) else {
        // Every program exits in the C library, which is no news.
        if let Some(Ending::Exit(_)) = scene.session.ending() {
            let text = "The program has ended. S goes back to its last line, and `:start` to its beginning.";
            return Sheet::saying(String::new(), text, room);
        }
        let lack = match &location.line {
            Some((file, _)) if file.starts_with("libc/") => {
                format!("`{}` is in the C library.", location.function)
            }
            Some((file, _)) => format!("`{file}` was not found; --source-dir says where to look."),
            None => format!("`{}` has no source line here.", location.function),
        };
        let advice = match scene.session.ending() {
            Some(_) => "The program has ended; S goes back to its last line.",
            None => "f finishes this call, and F goes back to where it was made.",
        };
        return Sheet::saying(String::new(), &format!("{lack} {advice}"), room);
    };
    let in_file = |line: Option<(Arc<str>, u32)>| line.filter(|(own, _)| *own == file).map(|(_, line)| line);
    let (listing, current) = (scene.session.listing(), in_file(location.line.clone()));
    let ops = listing.ops(scene.cursor.at);
    let others: Vec<_> = ops.filter_map(|(op, _)| in_file(listing.location(op).line)).collect();
    let (breakpoints, digits) = (breakpoints(scene, &file), lines.len().to_string().len());
    let scroll = &mut places[Pane::Source];
    let has_cursor = scene.focus == Pane::Source || scroll.moved != 0;
    let rows = scroll.window(cursor, cursor..cursor + 1, lines.len(), room.height).map(|index| {
        let number = index as u32 + 1;
        let (sign, style) = match number {
            _ if Some(number) == current => ("▶", look::NEXT),
            _ if others.contains(&number) => ("·", look::STRONG),
            _ => (" ", look::PLAIN),
        };
        let has_breakpoint = breakpoints.iter().any(|&(line, _)| line == number);
        Line::from(vec![
            span(if has_breakpoint { "●" } else { " " }, look::BREAKPOINT),
            span(
                format!("{number:digits$}"),
                if has_cursor && index == cursor { look::CURSOR } else { look::FAINT },
            ),
            span(sign, look::NEXT),
            span(&lines[index], style),
        ])
    });
    Sheet { title: file_name(&file).to_owned(), lines: rows.collect(), gutter: digits + 2 }
}
