//! The most queries that ran and waited in each stretch of time.

const MAX_BUCKETS: i64 = 480;

/// Running, then queued.
pub(crate) type Load = [usize; 2];

/// Its buckets widen as time goes on, so that it stays small.
#[derive(Clone, Debug)]
pub(crate) struct Timeline {
    pub bucket_ms: i64,
    pub peaks: Vec<Load>,
    current: Load,
    /// When the last bucket ends.
    end_ms: i64,
}

impl Default for Timeline {
    fn default() -> Self {
        Self { bucket_ms: 125, peaks: Vec::new(), current: [0; 2], end_ms: 0 }
    }
}

fn higher(a: Load, b: Load) -> Load {
    [a[0].max(b[0]), a[1].max(b[1])]
}

impl Timeline {
    /// `at` is counted from the first arrival, and never goes back.
    pub(crate) fn record(&mut self, at: i64, load: Load) {
        if at >= self.end_ms {
            self.extend_to(at);
        }
        if let Some(last) = self.peaks.last_mut() {
            *last = higher(*last, load);
        }
        self.current = load;
    }

    pub(super) fn extend_to(&mut self, at: i64) {
        while at / self.bucket_ms >= MAX_BUCKETS {
            self.bucket_ms *= 2;
            self.peaks = self
                .peaks
                .chunks(2)
                .map(|pair| pair.iter().copied().fold([0; 2], higher))
                .collect();
        }
        let buckets = at / self.bucket_ms + 1;
        self.peaks
            .resize(usize::try_from(buckets).unwrap_or(0).max(self.peaks.len()), self.current);
        self.end_ms = buckets * self.bucket_ms;
    }

    pub(crate) fn peak(&self) -> Load {
        self.peaks.iter().copied().fold([0; 2], higher)
    }
}
