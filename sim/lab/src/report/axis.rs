//! Where values go along the axes of a curve. A place is from 0 to 1.

/// The values of a varied field, from left to right.
pub struct Across<'a> {
    pub values: Vec<(&'a str, f64)>,
    /// What a reader should know of the spacing.
    pub remark: &'static str,
}

impl<'a> Across<'a> {
    /// Numbers are sorted and drawn to scale. Anything else is evenly spaced, in the order given.
    pub fn new(values: Vec<&'a str>) -> Self {
        let parsed = |&value: &&'a str| Some((value, value.parse().ok().filter(|it: &f64| it.is_finite())?));
        let (mut values, remark) = match values.iter().map(parsed).collect::<Option<Vec<_>>>() {
            Some(numbers) => to_scale(numbers),
            None => (values.into_iter().zip((0..).map(f64::from)).collect(), ""),
        };
        if let (Some(&(_, first)), Some(&(_, last))) = (values.first(), values.last()) {
            for (_, place) in &mut values {
                *place = if last > first { (*place - first) / (last - first) } else { 0.5 };
            }
        }
        Self { values, remark }
    }
}

fn to_scale(mut numbers: Vec<(&str, f64)>) -> (Vec<(&str, f64)>, &'static str) {
    /// Takes in 2, 3, 4, 6, 8, which doubles at every other step.
    const LEAST_GROWTH: f64 = 1.3;
    numbers.sort_by(|a, b| a.1.total_cmp(&b.1));
    let steps: Vec<f64> = numbers.windows(2).map(|pair| pair[1].1 - pair[0].1).collect();
    let zeros = usize::from(numbers.first().is_some_and(|first| first.1 == 0.0));
    let rest = &numbers[zeros..];
    let grows = rest.windows(2).all(|pair| pair[0].1 > 0.0 && pair[1].1 >= LEAST_GROWTH * pair[0].1);
    if rest.len() < 3 || !grows || steps.iter().all(|&step| step == steps[0]) {
        return (numbers, "");
    }
    // Zero has no logarithm, and goes one step before the rest.
    let zero = rest[0].1 * rest[0].1 / rest[1].1;
    numbers.iter_mut().for_each(|(_, number)| *number = number.max(zero).log2());
    (numbers, [" (log scale)", " (log scale, but for 0)"][zeros])
}

/// The range of a figure, from one round number to another.
pub struct Upward {
    step: f64,
    /// In steps.
    ends: [i64; 2],
}

impl Upward {
    /// It takes in `origin` as well as the figures.
    pub fn new(origin: f64, figures: impl Iterator<Item = f64> + Clone) -> Self {
        const MOST_STEPS: f64 = 6.0;
        let (least, most) = (figures.clone().fold(origin, f64::min), figures.clone().fold(origin, f64::max));
        let are_counts = origin == 0.0 && { figures }.all(|figure| figure.fract() == 0.0);
        let rough = ((most - least) / MOST_STEPS).max(if are_counts { 1.0 } else { 0.001 });
        let power = 10f64.powi(rough.log10().floor() as i32);
        let step = [1.0, 2.0, 5.0].into_iter().find(|digit| digit * power >= rough).unwrap_or(10.0) * power;
        let (low, high) = ((least / step + 1e-9).floor() as i64, (most / step - 1e-9).ceil() as i64);
        Self { step, ends: [low, high.max(low + 1)] }
    }

    pub fn place(&self, figure: f64) -> f64 {
        let [low, high] = self.ends.map(|end| end as f64);
        (figure / self.step - low) / (high - low)
    }

    /// Each with its place.
    pub fn labels(&self) -> impl Iterator<Item = (String, f64)> {
        let [low, high] = self.ends;
        let units = [(1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")];
        let (unit, suffix) =
            units.into_iter().find(|it| high as f64 * self.step >= it.0).unwrap_or((1.0, ""));
        let decimals = (-(self.step / unit).log10() - 1e-9).ceil().max(0.0) as usize;
        (low..=high).map(move |steps| {
            let figure = steps as f64 * self.step;
            let label = if steps == 0 { "0".into() } else { format!("{:.decimals$}{suffix}", figure / unit) };
            (label, self.place(figure))
        })
    }
}
