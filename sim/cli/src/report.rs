//! The page and the plots that `bench` and `sweep` can write.

use std::path::{Path, PathBuf};
use std::{env, fs};

use clap::{ArgGroup, Args, ValueEnum};
use millsim_lab::{Plotting, Report, Scale};

use crate::outputs::{STANDARD_OUTPUT, write};
use crate::print::{self, Failure};

#[derive(Args)]
#[command(group = ArgGroup::new("pictures").multiple(true))]
pub struct Reporting {
    /// Write a report as one self-contained page; `-` is standard output
    #[arg(long, value_name = "FILE", group = "pictures")]
    pub html: Option<PathBuf>,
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

    /// Finds slips before any time is spent. `columns` are the figures that the results will have.
    pub fn check(&self, columns: &[String]) -> Result<(), Failure> {
        self.plotting().check(columns).map_err(|error| Failure::Usage(error.to_string()))?;
        self.check_folder()
    }

    pub fn check_folder(&self) -> Result<(), Failure> {
        match self.plots.as_deref().filter(|it| it.is_file() || *it == Path::new(STANDARD_OUTPUT)) {
            Some(file) => {
                Err(Failure::Usage(format!("`--plots` takes a folder, and `{}` is none", file.display())))
            }
            None => Ok(()),
        }
    }

    pub fn check_size(&self, runs: usize) -> Result<(), Failure> {
        if self.html.is_some() || self.plots.is_some() { Ok(Report::check_size(runs)?) } else { Ok(()) }
    }

    /// `report` is given the words of this command.
    pub fn write(&self, report: impl FnOnce(Vec<String>) -> Report) -> Result<(), Failure> {
        let words = env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
        let (report, plotting) =
            (report(["millsim".into()].into_iter().chain(words).collect()), self.plotting());
        // The page may be meant for this folder too.
        if let Some(folder) = &self.plots {
            fs::create_dir_all(folder).map_err(|error| Failure::Folder(folder.clone(), error))?;
            let charts = report.charts(&plotting)?;
            if charts.is_empty() {
                print::remark("note: no run was measured, so there are no plots");
            }
            charts.iter().try_for_each(|chart| write(&folder.join(&chart.file_name), &chart.svg))?;
        }
        self.html.iter().try_for_each(|path| write(path, report.to_html(&plotting)?))
    }
}
