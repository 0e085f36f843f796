//! An SVG picture being drawn.
//!
//! It paints its own background, so it is legible on any page. The light colours are attributes, which every
//! viewer knows, and a style sheet replaces them where the reader prefers dark ones.

use super::text::{self, Escaped};

pub const MARGIN: f64 = 16.0;
/// The distance between lines of text.
pub const LINE: f64 = 18.0;

/// Okabe and Ito's colours, which are told apart with any common kind of colour blindness. Their yellow is last,
/// being too pale for a line, and grey stands for their black.
pub const COLOURS: [&str; 8] =
    ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8c8c8c", "#f0e442"];

const DARK: &str = "@media (prefers-color-scheme:dark){.chart .paper{fill:#0d1117}.chart .ink{fill:#e6edf3}\
    .chart .faint{fill:#9ba5b0}.chart .track{fill:#262c36}.chart .rule{stroke:#30363d}}";

#[derive(Clone, Copy)]
pub enum Style {
    Plain,
    Bold,
    Faint,
}

/// Which part of a text is at its place.
#[derive(Clone, Copy)]
pub enum Anchor {
    Start,
    Middle,
    End,
}

#[derive(Clone, Copy)]
pub struct Area {
    pub left: f64,
    pub top: f64,
    pub width: f64,
    pub height: f64,
}

pub struct Canvas {
    title: String,
    body: String,
    /// How far right anything reaches.
    right: f64,
    /// Where the next thing goes.
    pub top: f64,
}

impl Canvas {
    pub fn new(title: &str) -> Self {
        let mut canvas = Self { title: title.into(), body: String::new(), right: 0.0, top: MARGIN };
        canvas.line_of_text(Style::Bold, title);
        canvas
    }

    pub fn line_of_text(&mut self, style: Style, words: &str) {
        self.text((MARGIN, self.top + LINE / 2.0), Anchor::Start, style, words);
        self.top += LINE;
    }

    /// Faint text, wrapped.
    pub fn note(&mut self, words: &str) {
        const WIDEST: f64 = 700.0;
        let mut line = String::new();
        for word in words.split_inclusive(' ') {
            if !line.is_empty() && text::width(&line) + text::width(word) > WIDEST {
                self.line_of_text(Style::Faint, &std::mem::take(&mut line));
            }
            line += word;
        }
        self.line_of_text(Style::Faint, &line);
    }

    /// `y` is the middle of the line.
    pub fn text(&mut self, (x, y): (f64, f64), anchor: Anchor, style: Style, words: &str) {
        let (anchor, rightwards) = match anchor {
            Anchor::Start => ("", 1.0),
            Anchor::Middle => (r#" text-anchor="middle""#, 0.5),
            Anchor::End => (r#" text-anchor="end""#, 0.0),
        };
        let (style, stretch) = match style {
            Style::Plain => (r#"class="ink""#, 1.0),
            Style::Bold => (r#"class="ink" font-weight="bold""#, 1.12),
            Style::Faint => (r##"class="faint" fill="#59636e""##, 1.0),
        };
        self.right = self.right.max(x + rightwards * stretch * text::width(words));
        self.add(format!(r#"<text x="{x:.1}" y="{:.1}" {style}{anchor}>{}</text>"#, y + 4.0, Escaped(words)));
    }

    pub fn bar(&mut self, area: Area, colour: &str, tip: &str) {
        self.rectangle(area, &format!(r#"fill="{colour}""#), tip);
    }

    /// What a bar could fill.
    pub fn track(&mut self, area: Area) {
        self.rectangle(area, r##"class="track" fill="#e6eaef""##, "");
    }

    fn rectangle(&mut self, Area { left, top, width, height }: Area, paint: &str, tip: &str) {
        self.right = self.right.max(left + width);
        let place = format!(r#"x="{left:.1}" y="{top:.1}" width="{width:.1}" height="{height:.1}""#);
        self.shape("rect", &format!("{place} {paint}"), tip);
    }

    /// A line of the grid.
    pub fn rule(&mut self, (x1, y1): (f64, f64), (x2, y2): (f64, f64)) {
        self.right = self.right.max(x2);
        self.path(&format!("M{x1:.1} {y1:.1}L{x2:.1} {y2:.1}"), r##"class="rule" stroke="#d8dee4""##, "");
    }

    pub fn path(&mut self, steps: &str, paint: &str, tip: &str) {
        self.shape("path", &format!(r#"d="{steps}" {paint}"#), tip);
    }

    fn shape(&mut self, element: &str, attributes: &str, tip: &str) {
        self.add(match tip {
            "" => format!("<{element} {attributes}/>"),
            _ => format!("<{element} {attributes}><title>{}</title></{element}>", Escaped(tip)),
        });
    }

    fn add(&mut self, element: String) {
        self.body += &element;
        self.body.push('\n');
    }

    pub fn finish(self) -> String {
        let (width, height) = ((self.right + MARGIN).ceil(), (self.top + MARGIN).ceil());
        let (title, body) = (Escaped(&self.title), &self.body);
        format!(
            r##"<svg xmlns="http://www.w3.org/2000/svg" class="chart" role="img" aria-label="{title}" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="Helvetica, Arial, sans-serif" font-size="13" fill="#1f2328">
<style>{DARK}</style>
<rect class="paper" width="{width}" height="{height}" rx="6" fill="#ffffff"/>
{body}</svg>
"##
        )
    }
}
