//! The one parallel loop: jobs are done on any thread, and their results arrive in order.

use std::fmt;
use std::num::NonZeroUsize;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;

/// More threads than this only cost memory: reading the files is the limit long before.
const MAX_DEFAULT_THREADS: usize = 16;
const MAX_THREADS: usize = 64;
const DEFAULT_PLACES: usize = 10;
/// How many results per thread may wait for an earlier one.
const RESULTS_AHEAD: usize = 4;

/// How a long job runs. Its result is the same for any number of threads.
///
/// The default has a thread for each core, up to 16, reports no progress, and keeps ten places for
/// each finding.
#[derive(Clone)]
pub struct Workers {
    threads: usize,
    pub(crate) most_places: usize,
    progress: Option<Arc<dyn Fn(f64) + Send + Sync>>,
}

impl Default for Workers {
    fn default() -> Self {
        let cores = thread::available_parallelism().map_or(1, NonZeroUsize::get);
        Self::new(cores.min(MAX_DEFAULT_THREADS))
    }
}

impl fmt::Debug for Workers {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Workers").field("threads", &self.threads).finish_non_exhaustive()
    }
}

impl Workers {
    /// Uses this many threads, kept within 1 to 64.
    pub fn new(threads: usize) -> Self {
        Self { threads: threads.clamp(1, MAX_THREADS), most_places: DEFAULT_PLACES, progress: None }
    }

    /// Keeps this many places for each finding. The others are only counted.
    pub fn with_places(self, most_places: usize) -> Self {
        Self { most_places, ..self }
    }

    /// Calls `progress` now and then with the share of the job that is done, from 0 to 1.
    pub fn with_progress(self, progress: impl Fn(f64) + Send + Sync + 'static) -> Self {
        Self { progress: Some(Arc::new(progress)), ..self }
    }

    pub(crate) fn report(&self, done: f64, total: f64) {
        if let Some(progress) = &self.progress {
            progress((done / total.max(1.0)).min(1.0));
        }
    }

    /// Does each job with a worker from `hire`, one per thread, and hands the results to `sink` on
    /// this thread, in the jobs' order. Memory is bounded, and an error from `sink` stops the work.
    pub(crate) fn run<J, R: Send, W: FnMut(J) -> R, E>(
        &self,
        jobs: impl Iterator<Item = J> + Send,
        hire: impl Fn() -> W + Sync,
        mut sink: impl FnMut(R) -> Result<(), E>,
    ) -> Result<(), E> {
        let jobs = Mutex::new(jobs.fuse());
        if self.threads > 1 {
            thread::scope(|scope| {
                let (queue, queued) = sync_channel(self.threads * RESULTS_AHEAD);
                for _ in 0..self.threads {
                    let (queue, jobs, hire) = (queue.clone(), &jobs, &hire);
                    // If the system refuses a thread, the others do its share.
                    let _ = thread::Builder::new()
                        .spawn_scoped(scope, move || work_through(jobs, hire(), &queue));
                }
                drop(queue);
                for pending in queued {
                    let Ok(result) = pending.recv() else { break };
                    sink(result)?;
                }
                Ok(())
            })?;
        }
        // Jobs are left only where no thread was started.
        let mut left = jobs.into_inner().unwrap_or_else(PoisonError::into_inner).peekable();
        if left.peek().is_none() {
            return Ok(());
        }
        left.map(hire()).try_for_each(sink)
    }

    /// [`Workers::run`] over batches of a list, with progress. `sink` gets each item's result.
    pub(crate) fn map<T: Sync, R: Send, W: FnMut(&T) -> R, E>(
        &self,
        items: &[T],
        hire: impl Fn() -> W + Sync,
        mut sink: impl FnMut(&T, R) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut done = 0;
        let hire = || {
            let mut work = hire();
            move |batch: &[T]| batch.iter().map(&mut work).collect::<Vec<R>>()
        };
        self.run(items.chunks(16), hire, |results| {
            for result in results {
                sink(&items[done], result)?;
                done += 1;
            }
            self.report(done as f64, items.len() as f64);
            Ok(())
        })
    }
}

/// One thread's loop. Each result has a channel of its own, which is queued while the jobs are still
/// locked: that is what keeps the results in order. It ends when nobody listens any more.
fn work_through<J, R>(
    jobs: &Mutex<impl Iterator<Item = J>>,
    mut work: impl FnMut(J) -> R,
    queue: &SyncSender<Receiver<R>>,
) {
    loop {
        let (done, pending) = sync_channel(1);
        let job = {
            let mut jobs = lock(jobs);
            let Some(job) = jobs.next() else { return };
            if queue.send(pending).is_err() {
                return;
            }
            job
        };
        if done.send(work(job)).is_err() {
            return;
        }
    }
}

/// Locks a mutex. Nothing that this crate guards can be left half changed by another thread's panic.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
