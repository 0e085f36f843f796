//! What `bench` and `sweep` show and write: the table, JSON, CSV, a page and plots.

use std::path::PathBuf;
use std::{env, fs};

use clap::{ArgGroup, Args, ValueEnum};
use millsim_lab::{Plotting, Report, Scale};

use crate::failure::Failure;
use crate::names::is_standard;
use crate::outputs::{self, Kind, write};
use crate::print;

#[derive(Args)]
#[command(group = ArgGroup::new("pictures").multiple(true))]
pub struct Reporting {
    /// Write the results as JSON; `-` is standard output
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Write the results as CSV; `-` is standard output
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Write a report as one self-contained page; `-` is standard output
    #[arg(long, value_name = "FILE", group = "pictures")]
    html: Option<PathBuf>,
    /// Write the report's charts into a folder, as SVG files
    #[arg(long, value_name = "DIR", group = "pictures")]
    plots: Option<PathBuf>,
    /// What to plot: any numeric column, or slot_use; may be repeated
    #[arg(long, value_name = "NAME", default_value = "cycles", value_delimiter = ',', requires = "pictures")]
    plot_figure: Vec<String>,
    /// Whether each line is plotted relative to its first point
    #[arg(long, value_name = "SCALE", default_value = "auto", requires = "pictures")]
    plot_scale: PlotScale,
}

#[derive(Clone, Copy, ValueEnum)]
enum PlotScale {
    /// Relative for counts whose lines differ much in size
    Auto,
    Absolute,
    Relative,
}

impl Reporting {
    fn plotting(&self) -> Plotting {
        let scale = match self.plot_scale {
            PlotScale::Auto => Scale::Auto,
            PlotScale::Absolute => Scale::Absolute,
            PlotScale::Relative => Scale::Relative,
        };
        Plotting { figures: self.plot_figure.clone(), scale }
    }

    fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.json.iter().chain(&self.csv).chain(&self.html)
    }

    /// Keeps the outputs off the inputs, and off each other.
    pub fn protect<'a>(&self, inputs: impl Iterator<Item = &'a PathBuf> + Clone) -> Result<(), Failure> {
        self.files().try_for_each(|file| outputs::protect(inputs.clone(), file, Kind::Report))?;
        outputs::keep_apart(&[("--json", &self.json), ("--csv", &self.csv), ("--html", &self.html)])?;
        match self.plots.as_deref().filter(|it| it.is_file() || is_standard(it)) {
            Some(file) => {
                Err(Failure::Usage(format!("`--plots` takes a folder, and `{}` is none", file.display())))
            }
            None => Ok(()),
        }
    }

    pub fn has_plots(&self) -> bool {
        self.html.is_some() || self.plots.is_some()
    }

    pub fn check_size(&self, runs: usize) -> Result<(), Failure> {
        if self.has_plots() { Ok(Report::check_size(runs)?) } else { Ok(()) }
    }

    /// `columns` are the figures that the results will have.
    pub fn check_figures(&self, columns: &[String]) -> Result<(), Failure> {
        self.plotting().check(columns).map_err(|error| Failure::Usage(error.to_string()))
    }

    /// Fails before the runs if an output cannot be made. It makes the folder of plots, which may be meant for the
    /// other outputs too.
    pub fn try_out(&self) -> Result<(), Failure> {
        if let Some(folder) = &self.plots {
            fs::create_dir_all(folder).map_err(|error| Failure::Folder(folder.clone(), error))?;
            outputs::try_out(&folder.join("chart.svg"))?;
        }
        self.files().try_for_each(|file| outputs::try_out(file))
    }

    /// Standard output is for one thing only, so a table gives way to an output that goes there.
    pub fn show(&self, table: &str) -> Result<(), Failure> {
        if !self.files().any(|file| is_standard(file)) {
            return print::output(table);
        }
        print::remark(table.trim_end());
        Ok(())
    }

    /// `report` is given the words of this command.
    pub fn write(
        &self,
        json: impl Fn() -> String,
        csv: impl Fn() -> Vec<u8>,
        report: impl FnOnce(Vec<String>) -> Report,
    ) -> Result<(), Failure> {
        self.json.iter().try_for_each(|path| write(path, json()))?;
        self.csv.iter().try_for_each(|path| write(path, csv()))?;
        let words = env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
        let (report, plotting) =
            (report(["millsim".into()].into_iter().chain(words).collect()), self.plotting());
        if let Some(folder) = &self.plots {
            let charts = report.charts(&plotting)?;
            if charts.is_empty() {
                print::remark("note: no run was measured, so there are no plots");
            }
            charts.iter().try_for_each(|chart| write(&folder.join(&chart.file_name), &chart.svg))?;
        }
        self.html.iter().try_for_each(|path| write(path, report.to_html(&plotting)?))
    }
}
