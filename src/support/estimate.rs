//! Estimating a total from a random sample, by its ratio to a total that is known.

/// The normal distribution holds 95% within this many standard deviations.
const CONFIDENCE: f64 = 1.96;
/// Fewer items say too little of their spread.
const FEWEST: u64 = 10;

/// Sums over the sampled items, each of which has a known size `x` and a measured size `y`.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct RatioSample {
    count: u64,
    x: u64,
    y: u64,
    xx: f64,
    xy: f64,
    yy: f64,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Estimate {
    pub value: u64,
    /// Half the width of the 95% confidence interval.
    pub error: u64,
}

impl RatioSample {
    pub fn add(&mut self, x: u64, y: u64) {
        self.count += 1;
        self.x += x;
        self.y += y;
        let (x, y) = (x as f64, y as f64);
        self.xx += x * x;
        self.xy += x * y;
        self.yy += y * y;
    }

    pub fn count(self) -> u64 {
        self.count
    }

    /// The sum of `y` over all `items`, whose `x` add up to `total_x`; `None` if too few were seen.
    pub fn total(self, items: u64, total_x: u64) -> Option<Estimate> {
        if self.count == items {
            return Some(Estimate { value: self.y, error: 0 });
        }
        if self.count < FEWEST || self.x == 0 {
            return None;
        }
        let (count, items) = (self.count as f64, items as f64);
        let ratio = self.y as f64 / self.x as f64;
        let squared_residuals = self.yy - 2.0 * ratio * self.xy + ratio * ratio * self.xx;
        let variance = squared_residuals.max(0.0) / (count - 1.0) * (1.0 - count / items) / count;
        Some(Estimate {
            value: (ratio * total_x as f64).round() as u64,
            error: (CONFIDENCE * items * variance.sqrt()).ceil() as u64,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_whole_sample_is_exact_and_a_part_scales_with_its_error() {
        let mut sample = RatioSample::default();
        for y in [40, 60].repeat(5) {
            assert!(sample.total(100, 10_000).is_none());
            sample.add(100, y);
        }
        let total = |items| sample.total(items, 100 * items).map(|it| (it.value, it.error));
        assert_eq!(total(10), Some((500, 0)));
        // Each residual is 10, so the mean's variance is 1,000 / 9 * (1 - 10 / 100) / 10 = 10.
        assert_eq!(total(100), Some((5_000, 620)));
    }
}
