//! The times of one launch that was repeated.

/// Times are in nanoseconds.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Times {
    pub count: u64,
    pub sum: f64,
    sum_of_squares: f64,
}

impl Times {
    pub fn of(nanoseconds: u64) -> Self {
        let time = nanoseconds as f64;
        Self { count: 1, sum: time, sum_of_squares: time * time }
    }

    pub fn add(&mut self, other: Self) {
        self.count += other.count;
        self.sum += other.sum;
        self.sum_of_squares += other.sum_of_squares;
    }

    pub fn mean(&self) -> f64 {
        self.sum / self.count as f64
    }

    /// Gives the standard deviation divided by the mean, if there are several times.
    pub fn spread(&self) -> Option<f64> {
        (self.count > 1 && self.sum > 0.0).then(|| {
            let variance = (self.sum_of_squares - self.sum * self.mean()) / (self.count - 1) as f64;
            variance.max(0.0).sqrt() / self.mean()
        })
    }
}
